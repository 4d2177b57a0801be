"""The page's two figures, as SVG."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tvm.runtime.profiling import _metrics as m
from tvm.runtime.profiling._markup import Markup, element, tooltip
from tvm.runtime.profiling._rows import Row, cell, number_columns

_WIDTH, _HEIGHT = 960, 420
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, _WIDTH - 20, 16, _HEIGHT - 48
_SMALLEST_RADIUS, _LARGEST_RADIUS = 3, 18
_MOST_TICKS = 8
_SIZE_UNITS = ((1e9, "GB"), (1e6, "MB"), (1e3, "KB"), (1, "bytes"))


class _Axis(NamedTuple):
    title: str
    ticks: Sequence[float]
    share: Callable[[float], float]
    """How far along the axis a value is, from 0 to 1."""


class _Plot(NamedTuple):
    across: _Axis
    up: _Axis

    def x(self, value: float) -> float:
        return _LEFT + self.across.share(value) * (_RIGHT - _LEFT)

    def y(self, value: float) -> float:
        return _BOTTOM - self.up.share(value) * (_BOTTOM - _TOP)

    def svg(self, name: str, marks: Sequence[Markup]) -> Markup:
        frame = []
        for tick in self.across.ticks:
            frame.append(element("line", x1=self.x(tick), x2=self.x(tick), y1=_TOP, y2=_BOTTOM))
            frame.append(element("text", f"{tick:g}", x=self.x(tick), y=_BOTTOM + 18))
        for tick in self.up.ticks:
            frame.append(element("line", x1=_LEFT, x2=_RIGHT, y1=self.y(tick), y2=self.y(tick)))
            frame.append(
                element("text", f"{tick:g}", x=_LEFT - 8, y=self.y(tick) + 4, class_="end")
            )
        frame.append(element("text", self.across.title, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 8))
        upright = f"translate(16 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
        frame.append(element("text", self.up.title, transform=upright))
        return element("svg", *frame, *marks, id=name, viewBox=f"0 0 {_WIDTH} {_HEIGHT}")


def roofline(kernels: Mapping[str, Row], device: Row) -> Markup | None:
    """`kernels` are by the anchors of their rows. None if no kernel does any arithmetic."""
    shown = {anchor: k for anchor, k in kernels.items() if k.get(m.FLOP_RATE) and k.get(m.BYTES)}
    if not shown:
        return None
    intensities = [kernel[m.FLOPS] / kernel[m.BYTES] for kernel in shown.values()]
    rates = [kernel[m.FLOP_RATE] for kernel in shown.values()]
    top, slope = device.get(m.FLOP_PEAK), device.get(m.BYTE_PEAK)
    if top and slope:
        plot = _Plot(
            _logarithmic("FLOPs per byte", [*intensities, top / slope]),
            _logarithmic("GFLOP/s", [*rates, top, slope * min(intensities)]),
        )
        marks = _roof(plot, top, slope)
    else:
        plot = _Plot(_logarithmic("FLOPs per byte", intensities), _logarithmic("GFLOP/s", rates))
        marks = []

    longest = max(kernel[m.DURATION] for kernel in shown.values())
    for (anchor, kernel), intensity in zip(shown.items(), intensities, strict=True):
        numbers = [f"{name}: {cell(kernel, name)}" for name in number_columns([kernel])]
        circle = element(
            "circle",
            tooltip(kernel[m.NAME], *kernel[m.SOURCES][:1], *numbers),
            cx=plot.x(intensity),
            cy=plot.y(kernel[m.FLOP_RATE]),
            r=max(_SMALLEST_RADIUS, _LARGEST_RADIUS * math.sqrt(kernel[m.DURATION] / longest)),
        )
        marks.append(element("a", circle, href=f"#{anchor}"))
    return plot.svg("roofline", marks)


def _roof(plot: _Plot, top: float, slope: float) -> list[Markup]:
    start, ridge = max(plot.across.ticks[0], plot.up.ticks[0] / slope), top / slope
    corners = [(start, start * slope), (ridge, top), (plot.across.ticks[-1], top)]
    points = " ".join(f"{plot.x(x):.1f},{plot.y(y):.1f}" for x, y in corners)
    words = f"{slope:.1f} GB/s from memory, {top:.1f} GFLOP/s"
    label = element("text", words, x=plot.x(ridge) - 16, y=plot.y(top) + 4, class_="end peak")
    return [element("polyline", points=points), label]


def arena(tensors: Sequence[Row], sources: Mapping[int, str]) -> Markup:
    """`sources` are those of each launch. Buffers are drawn one above another."""
    ends: dict[int, int] = {}
    for tensor in tensors:
        end = tensor[m.OFFSET] + tensor[m.BYTES]
        ends[tensor[m.BUFFER]] = max(ends.get(tensor[m.BUFFER], 0), end)
    bases = {buffer: sum(ends[other] for other in ends if other < buffer) for buffer in ends}
    unit, unit_name = next(each for each in _SIZE_UNITS if sum(ends.values()) >= each[0])
    plot = _Plot(
        _linear("Launch", max(tensor[m.LAST_LAUNCH] for tensor in tensors) + 1, least_step=1),
        _linear(f"Offset, {unit_name}", sum(ends.values()) / unit),
    )
    marks = []
    for number, tensor in enumerate(tensors):
        first, last = tensor[m.FIRST_LAUNCH], tensor[m.LAST_LAUNCH]
        begin = bases[tensor[m.BUFFER]] + tensor[m.OFFSET]
        bottom, top = plot.y(begin / unit), plot.y((begin + tensor[m.BYTES]) / unit)
        place = f"{tensor[m.BYTES]:,} bytes at {tensor[m.OFFSET]:,}, launches {first} to {last}"
        box = {"x": plot.x(first), "y": top, "width": plot.x(last + 1) - plot.x(first)}
        users = f"From {sources.get(first) or '?'}", f"To {sources.get(last) or '?'}"
        words = tooltip(tensor[m.NAME], place, *users)
        marks.append(
            element("rect", words, **box, height=max(bottom - top, 1), class_=f"shade{number % 3}")
        )
    return plot.svg("arena", marks)


def _logarithmic(title: str, values: Sequence[float]) -> _Axis:
    margin = 0.1  # Of a decade, to keep the circles inside.
    low = math.floor(math.log10(min(values)) - margin)
    high = math.ceil(math.log10(max(values)) + margin)
    ticks = [10.0**power for power in range(low, high + 1)]
    return _Axis(title, ticks, lambda value: (math.log10(value) - low) / (high - low))


def _linear(title: str, end: float, least_step: float = 0) -> _Axis:
    power = 10.0 ** math.floor(math.log10(end / _MOST_TICKS))
    steps = (power * factor for factor in (1, 2, 5, 10))
    step = max(least_step, next(each for each in steps if end / each <= _MOST_TICKS))
    return _Axis(title, [step * i for i in range(int(end / step) + 1)], lambda value: value / end)
