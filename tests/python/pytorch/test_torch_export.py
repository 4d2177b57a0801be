"""from_exported_program and from_fx: their options, what they check, and what they refuse."""

import numpy as np
import pytest
import torch
from torch_harness import assert_same, export, imported

import tvm
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend import detach_params
from tvm.relax.frontend.torch import from_exported_program, from_fx

nn, F, Dim = torch.nn, torch.nn.functional, torch.export.Dim


def main_of(module):
    return tvm.relax.VirtualMachine(tvm.compile(module, target="llvm"), tvm.cpu())["main"]


def test_negative_axes_and_divisors():
    inputs = [[[[1.0, 2], [3, 4]]], [7.5, -7.5], [-5, 5, -6], [2, -2, 2]]
    inputs = [torch.tensor(each) for each in inputs]
    program = export(lambda x, y, i, j: (x.flatten(-2), y.remainder(-2), i // j), *inputs)
    results = [y.tolist() for y in imported(program)(*inputs)]
    assert results == [[[1, 2, 3, 4]], [-0.5, -1.5], [-3, -3, -3]]


def test_a_bias_is_added_before_the_product_is_rounded():
    x, weight, bias = (
        torch.tensor(v, dtype=torch.bfloat16) for v in ([[256, 1]], [[1, 1]], [-256])
    )
    program = export(lambda x, w, b: (F.linear(x, w, b), torch.addmm(b, x, w.T)), x, weight, bias)
    assert [y.item() for y in imported(program)(x, weight, bias)] == [1, 1]


def test_a_transformer_stays_whole_at_any_size():
    model = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    sizes = {0: Dim("batch"), 1: Dim("length")}
    module = from_exported_program(
        torch.export.export(model, (torch.randn(2, 5, 8),), dynamic_shapes=[sizes])
    )
    listing = repr(module["main"])
    assert [listing.count(f"{name}(") for name in ("attention", "layer_norm")] == [1, 2]
    main = main_of(module)
    for shape in [(1, 1, 8), (3, 17, 8)]:
        x = torch.randn(shape)
        assert_same(torch.from_dlpack(main(src=x)[0]), model(x))


def test_parameters_as_inputs_and_a_bare_output():
    model, x = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3)).eval(), torch.randn(2, 4)
    program = torch.export.export(model, (x,))
    module, params = detach_params(
        from_exported_program(program, keep_params_as_input=True, unwrap_unit_return_tuple=True)
    )
    main = main_of(module)
    assert_same(torch.from_dlpack(main(x, *params["main"])), model(x))
    doubled = model[0].weight.detach().mul_(2)
    assert_same(torch.from_dlpack(main(x, doubled, *params["main"][1:])), model(x))


def test_ranges_and_guards_are_checked_in_each_call():
    def function(x, y):
        return x.sin() if x.shape[0] % 3 == 0 else x.cos(), y * 2

    length = Dim("length", min=3, max=8)
    program = export(
        lambda x, y, z: (*function(x, y), z),
        *map(torch.ones, (6, 4, 9)),
        dynamic=([Dim.AUTO], [length], [2 * length + 1]),
    )
    run = imported(program)
    x, y, z = map(torch.randn, (9, 8, 17))
    assert_same(run(x, y, z), (*function(x, y), z))
    for sizes, message in [
        ((7, 4, 9), "exported only for .* % 3"),
        ((6, 2, 5), "is 2, but the program was exported for 3 or more"),
        ((6, 9, 19), "is 9, but the program was exported for 8 or less"),
        ((6, 4, 10), "is 10, but must be 9"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            run(*map(torch.ones, sizes))


def test_nested_inputs_are_flattened_and_flags_are_fixed():
    class Model(nn.Module):
        def forward(self, pair, count, *, negate, scale):
            y = (pair["a"] + pair["b"])[:count] * scale
            return {"y": -y if negate else y, "count": count + 1, "nothing": None}

    a, b, scale = torch.randn(3, 9)
    shapes = {"pair": {"a": None, "b": None}, "count": Dim.DYNAMIC, "negate": None, "scale": None}
    options = {"negate": True, "scale": scale[0]}
    program = torch.export.export(Model(), ({"a": a, "b": b}, 3), options, dynamic_shapes=shapes)
    assert_same(imported(program)(a, b, np.int64(5), scale[0]), [-(a + b)[:5] * scale[0], 6])


@pytest.mark.large
def test_control_flow():
    def function(x):
        y = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x * x.shape[0], (x,))
        start = (0, y)
        return torch.while_loop(
            lambda i, y: y.abs().max() < 50, lambda i, y: (i + 1, y * 2 + i), start
        )

    run = imported(export(function, torch.ones(3), dynamic=([Dim.DYNAMIC],)))
    for x in (torch.tensor([1.0, 2]), -torch.ones(4), torch.tensor([-99.0, 0])):
        assert_same(run(x), function(x))


@pytest.mark.large
def test_random_operators():
    def function(x):
        normal, chances = torch.randn_like(x), torch.bernoulli(x * 0.25)
        return (
            torch.rand(x.shape),
            normal,
            torch.randint(-1, 3, x.shape),
            chances,
            torch.randperm(9),
        )

    run = imported(export(function, torch.ones(20_000)))
    first, second = run(torch.ones(20_000)), run(torch.ones(20_000))
    moments = [torch.var_mean(draws.float()) for draws in first[:4]]
    expected = [(1 / 12, 0.5), (1, 0), (1.25, 0.5), (3 / 16, 0.25)]
    torch.testing.assert_close(torch.tensor(moments), torch.tensor(expected), atol=0.03, rtol=0)
    assert sorted(first[4].tolist()) == list(range(9))
    assert not any(map(torch.equal, first, second))


def test_from_fx():
    model = nn.Sequential(nn.Conv2d(3, 2, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(-3))
    traced, x = torch.fx.symbolic_trace(model), torch.randn(5, 3, 6, 6)
    main = main_of(from_fx(traced, [((tvm.te.var("n"), 3, 6, 6), "float32")]))
    assert_same(torch.from_dlpack(main(x)), model(x))
    with pytest.raises(InvalidInputError, match="input_info has the dimension -1"):
        from_fx(traced, [((-1, 3, 6, 6), "float32")])


def test_all_unsupported_operators_are_listed_at_once():
    with pytest.raises(UnsupportedError) as refusal:
        from_exported_program(export(lambda x: x.lgamma().digamma().lgamma(), torch.ones(2)))
    assert str(refusal.value).splitlines() == [
        "the model uses unsupported operators:",
        '  aten.digamma.default: "digamma"',
        '  aten.lgamma.default: "lgamma", "lgamma_1"',
    ]


def test_refusals():
    x = torch.ones(3, 2)
    with pytest.raises(InvalidInputError, match="but was given a Linear"):
        from_exported_program(nn.Linear(2, 2))
    with pytest.raises(UnsupportedError, match=r'changes "running_mean", .* Call eval\(\)'):
        from_exported_program(torch.export.export(nn.BatchNorm1d(2), (x,)))
    with pytest.raises(UnsupportedError, match="complex64 is not supported"):
        from_exported_program(export(lambda x: x * 1j, x))
