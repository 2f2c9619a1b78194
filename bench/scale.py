"""Each command once at the usual size, and once at ten times it."""

import shutil
from pathlib import Path

from bench import servers
from bench.evidence import lines_with
from bench.process import Command, Usage, run
from bench.replay import record_visit, replay
from bench.settings import OFCAP, Settings, check
from bench.table import MEMORY_HEADINGS, both_times, memory_cells, print_table
from bench.traffic import write_pcap

USUAL_SIZE = 10_000
# Linear growth is 10. Caches and single runs add some; a quadratic step would give far more.
MOST_GROWTH = 20
MOST_EXTRACT_HEAP_MIB = 256


def measure_offline(folder: Path, count: int) -> dict[str, Usage]:
    pcap, capture = folder / "day.pcap", folder / "raw" / "day.ofcap"
    write_pcap(pcap, count, secrets=count // 10 + 1, straggler=True)
    commands: dict[str, Command] = {
        "import": ["import", pcap],
        "extract": ["extract"],
        "audit": ["audit"],
        "ls": ["ls"],
        "show": ["show", count],
        "shapes": ["shapes"],
        "report": ["report", "-o", folder / "report.html"],
        "export har": ["export", "--format", "har"],
        "export curl": ["export", "--format", "curl"],
        "export pcapng": ["export", capture, "--format", "pcapng", "-o", folder / "day.pcapng"],
    }
    usages = {name: run([OFCAP, *words, "--dir", folder]) for name, words in commands.items()}
    bodies = lines_with(folder / "sanitized" / "transactions.jsonl", b"itemList")
    check(bodies == count, f"the corpus has {bodies} of {count} bodies")
    return usages


def measure_all(folder: Path, count: int) -> dict[str, Usage]:
    folder.mkdir()
    with servers.nginx(folder) as origin:
        usages = {"record": record_visit(folder, origin, count),
                  "replay": replay(folder, servers.recorded_capture(folder), origin, count)}
    usages |= measure_offline(folder, count)
    shutil.rmtree(folder)
    return usages


def ten_times(settings: Settings) -> bool:
    count = settings.count(USUAL_SIZE)
    usual = measure_all(settings.folder / "usual", count)
    large = measure_all(settings.folder / "large", 10 * count)
    growth = {name: large[name].cpu_seconds / usual[name].cpu_seconds for name in usual}
    print_table(
        ["", f"{count:,}: seconds (CPU)", *MEMORY_HEADINGS, f"{10 * count:,}: seconds (CPU)",
         *MEMORY_HEADINGS, "CPU time grew"],
        [[name, both_times([usual[name]]), *memory_cells([usual[name]]),
          both_times([large[name]]), *memory_cells([large[name]]), f"{growth[name]:.1f}x"]
         for name in usual],
    )
    too_steep = [name for name in growth if growth[name] > MOST_GROWTH]
    print(f"CPU time grew more than {MOST_GROWTH}x for: {', '.join(too_steep) or 'none'}")
    is_small = large["extract"].heap_mib < MOST_EXTRACT_HEAP_MIB
    print(f"extract's heap under {MOST_EXTRACT_HEAP_MIB} MiB:", "met" if is_small else "NOT MET")
    return is_small and not too_steep
