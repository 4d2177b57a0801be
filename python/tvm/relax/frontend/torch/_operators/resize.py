"""Resizing and sampling images."""

import functools

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.resize import Method, resize_axes
from tvm.relax.frontend._lowering.resize_coordinates import Axis
from tvm.relax.frontend._lowering.sampling import sampled_at_grid
from tvm.relax.frontend._lowering.term import Term, is_same_size
from tvm.relax.frontend.torch._call import Call, Converter, fixed, table

_LARGEST_EXACT_DENOMINATOR = 1024
"""A scale such as 0.75 is that very fraction. One such as 0.6 is not, and is used as a float."""


def _axes(call: Call, x: Term, sizes: list[Size] | None, scales: list[float] | None) -> list[Axis]:
    axes = []
    for index, length in enumerate(x.shape[2:], start=2):
        if not scales:
            size = (sizes or [])[index - 2]
            axes.append(Axis(index, length, size, (size, length)))
            continue
        above, below = float(fixed(scales[index - 2])).as_integer_ratio()
        if below <= _LARGEST_EXACT_DENOMINATOR:
            axes.append(Axis(index, length, length * above // below, (above, below)))
        else:
            scale = Term.of(call, above / below, "float64")
            axes.append(Axis(index, length, (scale * length).size(), scale))
    return axes


def nearest(
    call: Call, x: Term, sizes: list[Size] | None, scales: list[float] | None, offset: float = 0.0
) -> Term:
    """Unless each pixel is just repeated, it is chosen in float32, whose rounding matters."""
    repeats = [1] * x.value.rank
    for axis in _axes(call, x, sizes, scales):
        if factor := next((n for n in (1, 2) if is_same_size(axis.resized, axis.length * n)), None):
            repeats[axis.index] = factor
            continue
        step = (1 / axis.real_scale(call, "float64")).cast("float32")
        pixels = Term.count(call, axis.resized, axis.index, x.value.rank).cast("float32")
        x = x.apply("pick", ((pixels + offset) * step).cast("int64"), axis=axis.index)
    return x.apply("repeat", repeats=tuple(repeats)) if max(repeats) > 1 else x


def interpolated(mode: str, antialias: bool = False) -> Converter:
    def convert(
        call: Call,
        x: Term,
        sizes: list[Size] | None,
        align_corners: bool,
        scales: list[float] | None,
    ) -> Term:
        if antialias and align_corners:
            raise UnsupportedError("antialias is not supported with align_corners")
        method = Method(
            mode,
            "align_corners" if align_corners else "half_pixel",
            antialias=antialias,
            exclude_outside=antialias,
            cubic_coefficient=-0.5 if antialias else -0.75,
        )
        axes = _axes(call, x, sizes, scales)
        if mode == "linear":
            axes = [axis for axis in axes if not is_same_size(axis.length, axis.resized)]
        return Term(call, resize_axes(x, axes, method))

    return convert


def grid_sample(call: Call, x: Term, grid: Term, mode: int, padding: int, aligns: bool) -> Term:
    modes, paddings = ("linear", "nearest", "cubic"), ("zeros", "border", "reflection")
    return Term(call, sampled_at_grid(x, grid, modes[mode], paddings[padding], aligns))


CONVERTERS = table(
    {
        "_upsample_bicubic2d_aa.vec": interpolated("cubic", antialias=True),
        "_upsample_bilinear2d_aa.vec": interpolated("linear", antialias=True),
        **{
            f"_upsample_nearest_exact{rank}d.vec": functools.partial(nearest, offset=0.5)
            for rank in (1, 2, 3)
        },
        "grid_sampler grid_sampler_2d grid_sampler_3d": grid_sample,
        "upsample_bicubic2d.vec": interpolated("cubic"),
        "upsample_bilinear2d.vec upsample_linear1d.vec upsample_trilinear3d.vec": interpolated(
            "linear"
        ),
        "upsample_nearest1d.vec upsample_nearest2d.vec upsample_nearest3d.vec": nearest,
    }
)
