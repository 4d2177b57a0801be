"""The values in a report, the names that they go by, and their form in JSON."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

NAME = "Name"
SYMBOL = "Symbol"
SOURCES = "Sources"
DEVICE = "Device"
LAUNCH = "Launch"
COUNT = "Count"
START = "Start (us)"
DURATION = "Duration (us)"
PERCENT = "Percent"
FLOPS = "FLOPs"
BYTES = "Bytes"
FLOP_RATE = "GFLOP/s"
BYTE_RATE = "GB/s"
FLOP_SHARE = "FMA peak (%)"
BYTE_SHARE = "Memory peak (%)"

FLOP_PEAK = "Peak GFLOP/s"
BYTE_PEAK = "Peak GB/s"
THREADS = "Number of threads"
FUNCTION = "Function"
NOTE = "Note"

BUFFER = "Buffer"
OFFSET = "Offset"
FIRST_LAUNCH = "First launch"
LAST_LAUNCH = "Last launch"


@dataclass(frozen=True)
class Count:
    value: int


@dataclass(frozen=True)
class Duration:
    microseconds: float


@dataclass(frozen=True)
class Percent:
    percent: float


@dataclass(frozen=True)
class Ratio:
    ratio: float


Metric = Count | Duration | Percent | Ratio | str
Metrics = Mapping[str, Metric]

_KINDS: dict[str, type[Any]] = {
    "count": Count,
    "microseconds": Duration,
    "percent": Percent,
    "ratio": Ratio,
    "string": str,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def plain(metrics: Metrics) -> dict[str, Any]:
    """With numbers in the place of their wrappers."""
    return {name: x if isinstance(x, str) else astuple(x)[0] for name, x in metrics.items()}


def encoded(metrics: Metrics) -> dict[str, Any]:
    return {name: {_KIND_NAMES[type(metrics[name])]: x} for name, x in plain(metrics).items()}


def decoded(entries: Mapping[str, Any]) -> dict[str, Metric]:
    metrics = {}
    for name, entry in entries.items():
        ((kind, value),) = entry.items()
        if not isinstance(value, str if kind == "string" else int | float):
            raise ValueError(f'"{name}" is {value!r}, which is no {kind}')
        metrics[name] = _KINDS[kind](value)
    return metrics


def rates(totals: Mapping[str, Any], device: Mapping[str, Any]) -> dict[str, Metric]:
    """As many of the rates and their shares of the peaks as these plain metrics allow."""
    found: dict[str, Metric] = {}
    for amount, rate, peak, share in (
        (FLOPS, FLOP_RATE, FLOP_PEAK, FLOP_SHARE),
        (BYTES, BYTE_RATE, BYTE_PEAK, BYTE_SHARE),
    ):
        if amount in totals and totals.get(DURATION):
            billions = totals[amount] / totals[DURATION] / 1e3
            found[rate] = Ratio(billions)
            if device.get(peak):
                found[share] = Percent(100 * billions / device[peak])
    return found
