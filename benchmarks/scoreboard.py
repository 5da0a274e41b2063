"""Collects the measurements, and lays them out as tables that read as text and as Markdown."""

import os
import platform
from collections import Counter
from importlib.metadata import version

from race import Race

OURS = "ridgekit"


class Scoreboard:
    """The best time of each contender in each race, and the memory that each job added."""

    def __init__(self) -> None:
        self._races: dict[str, tuple[Race, dict[str, float]]] = {}
        self._memory: list[list[str]] = []

    def is_empty(self) -> bool:
        return not (self._races or self._memory)

    def add_time(self, race: Race, contender: str, seconds: float) -> None:
        self._races.setdefault(race.name, (race, {}))[1][contender] = seconds / race.units

    def add_memory(self, work: str, small: int, large: int, limit: int) -> None:
        sizes = [f"{size / 1e6:,.1f} MB" for size in (small, large, limit)]
        self._memory.append([work, *sizes, "met" if large <= limit else "MISSED"])

    def report(self) -> str:
        """The machine, the tables and a count of the verdicts."""
        # This loads NumPy, and so waits until conftest.py has set its kernel.
        from races import LEADING, TOPICS

        names = {"Twenty rows to choose by": LEADING} | {
            topic: [race.name for race in races if race.name not in LEADING]
            for topic, races in TOPICS.items()
        }
        tables = {
            title: [row for name in each if name in self._races for row in _rows(*self._races[name])]
            for title, each in names.items()
        }
        verdicts = Counter(row[-1] for rows in (*tables.values(), self._memory) for row in rows if row[-1])
        header = ["work", "ours", "peer", "its time", "ratio", "must", "goal", "verdict"]
        parts = [
            _machine(),
            *(f"### {title}\n\n{_table(header, rows)}" for title, rows in tables.items() if rows),
            _table(["peak memory added", "base size", "ten times", "limit", "verdict"], self._memory),
            ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"


def _rows(race: Race, times: dict[str, float]) -> list[list[str]]:
    """The fastest peer first, then any other that has a target."""
    if OURS not in times:
        return []
    peers = sorted((peer for peer in race.peers if peer.name in times), key=lambda peer: times[peer.name])
    rows = []
    for peer in peers[:1] + [peer for peer in peers[1:] if peer.must]:
        ratio = times[peer.name] / times[OURS]
        ours = ["", ""] if rows else [race.work, _duration(times[OURS])]
        theirs = [peer.name, _duration(times[peer.name])]
        ratios = [_ratio(value) for value in (ratio, peer.must, peer.goal)]
        rows.append([*ours, *theirs, *ratios, _verdict(ratio, peer.must, peer.goal)])
    return rows or [[race.work, _duration(times[OURS]), *[""] * 6]]


def _verdict(ratio: float, must: float | None, goal: float | None) -> str:
    if must is None:
        return ""
    if ratio < must:
        return "MISSED"
    return "goal met" if goal is not None and ratio >= goal else "met"


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{_three_digits(value)}×"


def _duration(seconds: float) -> str:
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    size, unit = next((unit for unit in units if seconds >= unit[0]), units[-1])
    return f"{_three_digits(seconds / size)} {unit}"


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _machine() -> str:
    from threadpoolctl import threadpool_info

    import ridgekit as rk

    kernels = {pool["architecture"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores. "
        f"SIMD level: {rk.simd_level()}. OpenBLAS kernel: {', '.join(sorted(kernels)) or 'none'}.\n"
        f"Python {platform.python_version()}, {versions}.\n"
        "Best of several runs. The ratio is the peer's time over ours; a row's first peer is its fastest."
    )
