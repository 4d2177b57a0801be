"""A report as text for a terminal."""

from collections.abc import Mapping, Sequence

from tvm.runtime._printable import printable
from tvm.runtime.profiling import _metrics as m
from tvm.runtime.profiling._rows import Row, cell, number_columns, summary

_LONGEST_NAME = 32
"""A kernel's name lists every operator that is fused into it."""


def table(
    rows: Sequence[Row], total: Row | None, devices: Mapping[str, Row], configuration: Row
) -> str:
    columns = number_columns(rows)
    grid = [[m.NAME, *columns, m.SOURCES]]
    for row in [*rows, *([total | {m.NAME: "Sum"}] if total else [])]:
        grid.append([_name(row), *(cell(row, column) for column in columns), _sources(row)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), sources]).rstrip()
        for name, *numbers, sources in grid
    ]
    facts = [printable(f"{heading}: {line}") for heading, line in summary(devices, configuration)]
    return "\n".join([*lines, "", *facts])


def _name(row: Row) -> str:
    name = printable(row.get(m.NAME, ""))
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def _sources(row: Row) -> str:
    sources = row.get(m.SOURCES) or ""
    first, *others = [sources] if isinstance(sources, str) else sources
    return printable(first) + (f" and {len(others)} alike" if others else "")
