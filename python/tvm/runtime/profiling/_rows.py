"""Adds up launches, and words the results. The table and the page share this."""

from collections.abc import Mapping, Sequence
from typing import Any

from tvm.runtime.profiling import _metrics as m

Row = dict[str, Any]
"""Plain metrics."""

_FORMATS = {
    m.DURATION: ",.1f",
    m.PERCENT: ".1f",
    m.COUNT: ",",
    m.FLOP_RATE: ".1f",
    m.FLOP_SHARE: ".0f",
    m.BYTE_RATE: ".1f",
    m.BYTE_SHARE: ".0f",
}


def by_kernel(calls: Sequence[Row], devices: Mapping[str, Row]) -> list[Row]:
    """A row for the launches of each kernel. Its sources are a list, of each launch's."""
    groups: dict[Any, list[Row]] = {}
    for call in calls:
        groups.setdefault((call.get(m.NAME), call.get(m.SYMBOL)), []).append(call)
    rows = []
    for group in groups.values():
        sources = dict.fromkeys(call[m.SOURCES] for call in group if call.get(m.SOURCES))
        rows.append(group[0] | sum_of(group, devices) | {m.SOURCES: list(sources)})
    return rows


def sum_of(calls: Sequence[Row], devices: Mapping[str, Row]) -> Row:
    totals = {
        name: sum(call.get(name, 0) for call in calls)
        for name in (m.DURATION, m.PERCENT, m.COUNT, m.FLOPS, m.BYTES)
        if any(name in call for call in calls)
    }
    device = devices.get(calls[0].get(m.DEVICE, ""), {}) if calls else {}
    return totals | m.plain(m.rates(totals, device))


def number_columns(rows: Sequence[Row]) -> list[str]:
    return [name for name in _FORMATS if any(name in row for row in rows)]


def cell(row: Row, column: str) -> str:
    return format(row[column], _FORMATS[column]) if column in row else "-"


def summary(devices: Mapping[str, Row], configuration: Row) -> list[tuple[str, str]]:
    """What holds for the whole call, as headings and lines."""
    lines = [(name, str(value)) for name, value in configuration.items()]
    for device, metrics in devices.items():
        if m.DURATION in metrics:
            lines.append((f"Whole call on {device}", f"{cell(metrics, m.DURATION)} us"))
        peaks = [peak for peak in (m.FLOP_PEAK, m.BYTE_PEAK) if peak in metrics]
        lines += [(peak, f"{metrics[peak]:.1f}") for peak in peaks]
    return sorted(lines, key=lambda line: line[0] == m.NOTE)
