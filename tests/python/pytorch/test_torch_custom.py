"""Users' own converters and definitions."""

import pytest
import torch
from torch_harness import assert_same, export, imported

from tvm import te
from tvm.error import InvalidInputError
from tvm.relax.frontend import _registry, register_operator


@torch.library.custom_op("example::spread", mutates_args=())
def spread(
    x: torch.Tensor, gap: float = 1.0, *, times: int = 2
) -> tuple[torch.Tensor, torch.Tensor]:
    return x - gap, x * times


spread.register_fake(lambda x, gap=1.0, *, times=2: (torch.empty_like(x), torch.empty_like(x)))


def define_spread(x, gap=1.0, times=2):
    return te.compute(x.shape, lambda i: x[i] - gap), te.compute(x.shape, lambda i: x[i] * times)


def function(x):
    return spread(x.sin(), 0.5, times=3), spread(x)


def emitting(definition):
    return lambda node, importer: importer.block_builder.emit_te(
        definition, *importer.retrieve_args(node), **node.kwargs
    )


def test_custom_convert_map():
    program = export(function, torch.ones(3), dynamic=([torch.export.Dim.DYNAMIC],))
    run, x = (
        imported(program, custom_convert_map={"spread": emitting(define_spread)}),
        torch.randn(7),
    )
    assert_same(run(x), function(x))


def test_a_converter_replaces_a_decomposition():
    converters = {"aten.square.default": lambda node, importer: importer.env[node.args[0]]}
    x = torch.randn(3)
    assert_same(imported(export(torch.square, x), custom_convert_map=converters)(x), x)


def test_registered_definitions_serve_both_ways_in(monkeypatch):
    monkeypatch.setattr(_registry, "_registered", {})
    register_operator("example.spread.default", define_spread)
    x = torch.randn(3)
    assert_same(imported(export(function, x))(x), function(x))
    assert_same(torch.compile(function, backend="tvm", fullgraph=True)(x), function(x))


def test_bad_converters():
    program = export(function, torch.ones(3))
    for converter, message in [
        (None, "takes names such as"),
        (emitting(lambda x, *_, **__: x), 'spread.default "spread": it must be converted to 2'),
        (lambda *_: (1, 2), "must be converted to a tensor, not 1"),
        (emitting(lambda x, *_, **__: [te.compute((), lambda: x[0])] * 2), r"shape \[\], but has"),
        (emitting(lambda x, *_, **__: [te.compute((2,), lambda i: x[i])] * 2), "a size is 2"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            imported(program, custom_convert_map={"spread.default": converter})
