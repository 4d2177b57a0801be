"""A report as text for a terminal."""

from collections.abc import Mapping, Sequence

from tvm.runtime._printable import printable
from tvm.runtime.profiling import _metrics as m
from tvm.runtime.profiling._rows import Row, cell, number_columns, summary

# Each lists every operator that is fused into a kernel. The report's other forms have them whole.
_LONGEST_NAME = 32
_LONGEST_SOURCES = 80


def table(
    rows: Sequence[Row], total: Row | None, devices: Mapping[str, Row], configuration: Row
) -> str:
    columns = number_columns(rows)
    grid = [[m.NAME, *columns, m.SOURCES]]
    for row in [*rows, *([total | {m.NAME: "Sum"}] if total else [])]:
        name = _cut(row.get(m.NAME, ""), _LONGEST_NAME)
        grid.append([name, *(cell(row, column) for column in columns), _sources(row)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), sources]).rstrip()
        for name, *numbers, sources in grid
    ]
    facts = [printable(f"{heading}: {line}") for heading, line in summary(devices, configuration)]
    return "\n".join([*lines, "", *facts])


def _cut(text: str, length: int) -> str:
    text = printable(text)
    return text if len(text) <= length else text[: length - 3] + "..."


def _sources(row: Row) -> str:
    sources = row.get(m.SOURCES) or ""
    first, *others = [sources] if isinstance(sources, str) else sources
    return _cut(first, _LONGEST_SOURCES) + (f" and {len(others)} alike" if others else "")
