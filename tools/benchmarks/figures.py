"""The table of results. A case gives rows, and runs several rounds, of which medians are shown."""

import dataclasses
import statistics
from collections.abc import Sequence

PREFIXES = [(1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n")]
HEADER = "| Case | twind | Baseline | Ratio | Range | Target |\n|---|---|---|---|---|---|"


@dataclasses.dataclass
class Row:
    """The ratio is `ours` over `theirs`, or the inverse where it says how much faster we are.

    `most` and `least` bound the ratio, or `ours` where there is no baseline.
    """

    case: str
    unit: str
    ours: float
    theirs: float | None = None
    faster: bool = False
    most: float | None = None
    least: float | None = None

    def figure(self) -> float:
        if self.theirs is None:
            return self.ours
        return self.theirs / self.ours if self.faster else self.ours / self.theirs


def shown(value: float, unit: str = "") -> str:
    if unit not in ("s", "B", "/s") or value == 0:
        return f"{float(f'{value:.3g}'):,g} {unit}".strip()
    scale, prefix = next((p for p in PREFIXES if abs(value) >= p[0]), PREFIXES[-1])
    return f"{shown(value / scale)} {prefix}{unit}"


def line(rounds: Sequence[Row]) -> str:
    """One row of a Markdown table. Each round's ratio is of figures taken side by side."""
    row = rounds[0]
    figures = [one.figure() for one in rounds]
    figure = statistics.median(figures)
    unit = row.unit if row.theirs is None else ""
    theirs = ratio = target = ""
    if row.theirs is not None:
        theirs = shown(statistics.median(one.theirs or 0 for one in rounds), row.unit)
        ratio = shown(figure) + (" times faster" if row.faster else "")
    if row.most is not None:
        target = f"≤ {shown(row.most, unit)}" + ("" if figure <= row.most else ", **missed**")
    if row.least is not None:
        target = f"≥ {shown(row.least, unit)}" + ("" if figure >= row.least else ", **missed**")
    ours = shown(statistics.median(one.ours for one in rounds), row.unit)
    ends = dict.fromkeys(shown(end, unit) for end in (min(figures), max(figures)))
    spread = " to ".join(ends) if len(ends) > 1 else ""
    return f"| {row.case} | {ours} | {theirs} | {ratio} | {spread} | {target} |"
