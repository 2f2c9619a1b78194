// Maps time to a fraction of the whole recording. Most of a recording is pauses, which would leave
// every exchange a hairline, so they can be shortened.

// A shortened pause lasts as long as this many ordinary exchanges.
const PAUSE_IN_EXCHANGES = 4;
const SHORTEST_MS = 0.1;

// The position of the last item for which `isBefore` holds, in a list where those come first.
export function lastWhere(items, isBefore) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export class Clock {
  constructor(entries, shortenPauses) {
    const durations = Float64Array.from(entries, (entry) => entry.elapsed).sort();
    const ordinary = Math.max(durations[durations.length >> 1] ?? 0, SHORTEST_MS);
    const longestPause = shortenPauses ? ordinary * PAUSE_IN_EXCHANGES : Infinity;
    // Time runs evenly through a stretch, and a shortened pause lies between two of them.
    this.stretches = [{ from: 0, to: SHORTEST_MS, shown: 0 }];
    for (const { start, elapsed } of [...entries].sort((a, b) => a.start - b.start)) {
      const last = this.stretches.at(-1);
      if (start - last.to > 2 * longestPause) {
        const shown = last.shown + last.to - last.from + longestPause;
        this.stretches.push({ from: start, to: start + elapsed, shown });
      } else {
        last.to = Math.max(last.to, start + elapsed);
      }
    }
    const last = this.stretches.at(-1);
    this.length = last.shown + last.to - last.from;
  }

  fraction(ms) {
    const { from, shown } =
      this.stretches[
        Math.max(
          0,
          lastWhere(this.stretches, (one) => one.from <= ms),
        )
      ];
    return (shown + ms - from) / this.length;
  }

  // The time at a fraction; in a shortened pause, the time at which that ends.
  timeAt(fraction) {
    const shown = fraction * this.length;
    const position = Math.max(
      0,
      lastWhere(this.stretches, (one) => one.shown <= shown),
    );
    const stretch = this.stretches[position];
    const ms = stretch.from + shown - stretch.shown;
    return ms > stretch.to ? (this.stretches[position + 1]?.from ?? ms) : ms;
  }

  // Each shortened pause: the fractions at which it begins and ends, and its true length.
  pauses() {
    return this.stretches.slice(1).map((next, position) => {
      const { to } = this.stretches[position];
      return { from: this.fraction(to), to: next.shown / this.length, ms: next.from - to };
    });
  }
}
