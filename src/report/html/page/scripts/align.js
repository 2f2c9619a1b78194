// Pairs the items of two lists, so that what is the same stands side by side.

// Past this many cells, what differs is paired by position.
const MAX_ALIGNMENT_CELLS = 4_000_000;

// The positions of a longest common subsequence of a[start..endA) and b[start..endB).
function commonItems(a, b, start, endA, endB) {
  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MAX_ALIGNMENT_CELLS) return [];
  const width = columns + 1;
  const lengths = new Uint16Array((rows + 1) * width);
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      const cell = i * width + j;
      if (a[start + i] === b[start + j]) lengths[cell] = lengths[cell + width + 1] + 1;
      else lengths[cell] = Math.max(lengths[cell + width], lengths[cell + 1]);
    }
  }
  const common = [];
  for (let i = 0, j = 0; i < rows && j < columns;) {
    if (a[start + i] === b[start + j]) common.push([start + i++, start + j++]);
    else if (lengths[(i + 1) * width + j] >= lengths[i * width + j + 1]) i++;
    else j++;
  }
  return common;
}

// `sides` is one list or two. Each result has an item, or undefined, for each side.
export function alignInOrder(sides, keyOf) {
  if (sides.length === 1) return sides[0].map((item) => [item]);
  const [left, right] = sides;
  const [a, b] = sides.map((items) => items.map(keyOf));
  let [start, endA, endB] = [0, a.length, b.length];
  while (start < endA && start < endB && a[start] === b[start]) start++;
  while (start < endA && start < endB && a[endA - 1] === b[endB - 1])
    [endA, endB] = [endA - 1, endB - 1];

  const anchors = [...commonItems(a, b, start, endA, endB), [endA, endB], [a.length, b.length]];
  const pairs = [];
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of anchors) {
    while (i < nextI || j < nextJ) {
      pairs.push([i < nextI ? left[i++] : undefined, j < nextJ ? right[j++] : undefined]);
    }
  }
  return pairs;
}

// The same for lists whose order does not matter. The first side's order is kept.
export function alignByName(sides, nameOf) {
  const pairs = sides[0].map((item) => sides.map((_, side) => (side ? undefined : item)));
  if (sides.length === 1) return pairs;
  const waiting = new Map();
  for (const pair of [...pairs].reverse()) {
    const name = nameOf(pair[0]);
    if (!waiting.has(name)) waiting.set(name, []);
    waiting.get(name).push(pair);
  }
  for (const item of sides[1]) {
    const pair = waiting.get(nameOf(item))?.pop();
    if (pair) pair[1] = item;
    else pairs.push([undefined, item]);
  }
  return pairs;
}
