"""Models of relax.frontend.nn give PyTorch's results."""

import numpy as np
import pytest
from relax_harness import assert_close, floats, integers, machine, run
from relax_models import assert_round_trips

import tvm
from tvm import relax, te
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend import nn
from tvm.relax.frontend.nn import op, spec

torch = pytest.importorskip("torch")
F = torch.nn.functional

LAYERS = {
    "linear": (nn.Linear(4, 3), torch.nn.Linear(4, 3), floats(2, 5, 4)),
    "conv1d": (
        nn.Conv1D(4, 6, 3, 2, 1, 1, 2),
        torch.nn.Conv1d(4, 6, 3, 2, 1, 1, 2),
        floats(2, 4, 7),
    ),
    "conv2d": (
        nn.Conv2D(2, 3, [3, 2], padding=1),
        torch.nn.Conv2d(2, 3, (3, 2), padding=1),
        floats(1, 2, 4, 5),
    ),
    "conv3d": (
        nn.Conv3D(2, 2, 2, bias=False),
        torch.nn.Conv3d(2, 2, 2, bias=False),
        floats(1, 2, 3, 3, 3),
    ),
    "transposed": (
        nn.ConvTranspose1D(2, 3, 3, 2, 1, 1),
        torch.nn.ConvTranspose1d(2, 3, 3, 2, 1, 1),
        floats(1, 2, 4),
    ),
    "layer_norm": (nn.LayerNorm(4), torch.nn.LayerNorm(4), floats(3, 4)),
    "bare_norm": (
        nn.LayerNorm([3, 4], 0.1, False),
        torch.nn.LayerNorm([3, 4], 0.1, False),
        floats(2, 3, 4),
    ),
    "rms_norm": (nn.RMSNorm(4, -1, bias=False), torch.nn.RMSNorm(4, 1e-5), floats(3, 4)),
    "group_norm": (nn.GroupNorm(2, 4), torch.nn.GroupNorm(2, 4), floats(2, 4, 3)),
    "embedding": (nn.Embedding(9, 4), torch.nn.Embedding(9, 4), integers(2, 3, low=0, high=9)),
    "activations": (
        nn.ModuleList([nn.GELU(), nn.SiLU(), nn.Identity(), nn.ReLU()]),
        torch.nn.Sequential(torch.nn.GELU(), torch.nn.SiLU(), torch.nn.ReLU()),
        floats(7),
    ),
}


def test_layers():
    class Each(nn.Module):
        def __init__(self):
            self.layers = nn.ModuleDict({name: case[0] for name, case in LAYERS.items()})

        def forward(self, inputs):
            return [layer(x) for layer, x in zip(self.layers.values(), inputs, strict=True)]

    theirs = torch.nn.ModuleDict({name: case[1] for name, case in LAYERS.items()})
    for parameter in theirs.parameters():
        parameter.data = torch.from_numpy(floats(*parameter.shape))
    model, arrays = Each(), [case[2] for case in LAYERS.values()]
    assert model.load_state_dict(theirs.state_dict(prefix="layers.")) == ([], [])
    compiled = model.jit({"forward": {"inputs": [spec.Tensor(x.shape, x.dtype) for x in arrays]}})
    inputs = list(map(torch.from_numpy, arrays))
    for result, layer, x in zip(compiled["forward"](inputs), theirs.values(), inputs, strict=True):
        assert_close(result.numpy(), layer(x).detach().numpy())


def test_operators():
    def ours(x, i):
        heads = x.reshape(1, 4, 2, 3)
        return [
            (2 - x) * x / 3 + x.maximum(0.5) - op.square(-x) + op.gelu(x, "tanh"),
            op.where(x > 0, op.softmax(x, 0), op.sigmoid(x)) @ x.permute_dims(),
            op.concat(op.chunk(x, 2, dim=1)[::-1], dim=0),
            op.sum(op.unsqueeze(x, 0), axis=[0, 2], name="total") + op.full([4], 2.5),
            op.pad(op.triu(x, 1), [1, 0, 0, 2], value=7.0).repeat(2, 0),
            op.take(x, i, axis=1).astype("float64"),
            op.topk(x, 2)[0] + op.arange(2) * op.full([], tvm.tir.FloatImm("float32", 1)),
            op.scaled_dot_product_attention(heads, heads, heads, is_causal=True),
            op.tensor_expr_op(
                lambda a, k: te.compute(a.shape, lambda *i: a(*i) * k), "scale", [x, 3]
            ),
            op.interpolate(heads, scale_factor=(1.5, 2), mode="bilinear"),
            op.get_timestep_embedding(i, 5, flip_sin_to_cos=True, max_period=100),
        ]

    def theirs(x, i):
        heads = x.reshape(1, 4, 2, 3).transpose(1, 2)
        return [
            (2 - x) * x / 3 + x.clamp(min=0.5) - x * x + F.gelu(x, approximate="tanh"),
            torch.where(x > 0, x.softmax(0), x.sigmoid()) @ x.T,
            torch.cat(x.chunk(2, 1)[::-1]),
            x.sum(1) + 2.5,
            F.pad(x.triu(1), [0, 2, 1, 0], value=7.0).repeat_interleave(2, 0),
            x[:, i].double(),
            x.topk(2)[0] + torch.arange(2),
            F.scaled_dot_product_attention(heads, heads, heads, is_causal=True).transpose(1, 2),
            x * 3,
            F.interpolate(x.reshape(1, 4, 2, 3), (3, 6), mode="bilinear"),
            torch.stack([i.cos(), (i / 100).cos(), i.sin(), (i / 100).sin(), i * 0.0], 1),
        ]

    model = nn.Module()
    model.forward = ours
    inputs = torch.from_numpy(floats(4, 6)), torch.tensor([5, 0])
    specs = {"x": spec.Tensor([4, 6], "float32"), "i": spec.Tensor([2], "int64")}
    results = model.jit({"forward": specs})["forward"](*inputs)
    assert_close([x.numpy() for x in results], [x.numpy() for x in theirs(*inputs)])


class Perceptron(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(
            [nn.Linear(4, "hidden"), nn.ReLU(), nn.Linear("hidden", 2, False)]
        )

    def forward(self, x):
        return self.layers(x)

    def ones(self, count):
        return op.ones([count, 2])


@pytest.mark.parametrize("mode", ["plain", "packed"])
def test_export(mode, target):
    specs = {
        "forward": {"x": spec.Tensor(["n", 4], "float32"), "$": {"param_mode": mode}},
        "ones": {"count": int, "$": {"param_mode": "none"}},
    }
    mod, params = Perceptron().export_tvm(specs)
    assert [name for name, _ in params] == ["layers.0.weight", "layers.0.bias", "layers.2.weight"]
    assert mod["forward"].attrs["num_input"] == 1 and relax.analysis.well_formed(mod)
    assert [type(block) for block in mod["forward"].body.blocks] == [relax.DataflowBlock]
    assert_round_trips(mod)
    vm = machine(relax.get_pipeline("zero")(mod), target)
    x, first, bias, second = floats(3, 4), floats(5, 4), floats(5), floats(2, 5)
    weights = [tvm.runtime.tensor(each, vm._device) for each in (first, bias, second)]
    result = run(
        vm, x, *([weights] if mode == "packed" else weights), name="forward", target=target
    )
    assert_close(result, np.maximum(x @ first.T + bias, 0) @ second.T)
    assert_close(run(vm, tvm.runtime.ShapeTuple([3]), name="ones"), np.ones((3, 2), "float32"))


def test_jit_with_sizes(target):
    model, state = Perceptron(), [floats(5, 4), floats(5), floats(2, 5)]
    model.load_state_dict(dict(zip(model.state_dict(), state, strict=True)))
    specs = {"forward": {"x": spec.Tensor(["n", 4], "float32")}, "ones": {"count": spec.Int()}}
    compiled, x = model.jit(specs, "cpu" if target == "llvm" else target), floats(3, 4)
    expected = np.maximum(x @ state[0].T + state[1], 0) @ state[2].T
    assert_close(compiled["forward"](torch.from_numpy(x)).numpy(), expected)
    assert compiled["ones"](3).tolist() == [[1, 1]] * 3


def test_kernels_packed_functions_and_printing(capfd):
    tvm.register_global_func(
        "test_nn.negate", lambda x, out: out.copyfrom(-x.numpy()), override=True
    )
    source = te.placeholder([2], "float32")
    kernel = te.create_prim_func([source, te.compute([2], lambda i: source[1 - i])])

    class Calls(nn.Module):
        def forward(self, x):
            op.print_(x)
            like = nn.Tensor.placeholder([2], "float32")
            return op.extern("test_nn.negate", [op.tensor_ir_op(kernel, "flip", [x], like)], like)

    mod, _ = Calls().export_tvm({"forward": {"x": spec.Tensor([2], "float32")}})
    assert relax.analysis.well_formed(mod)
    assert_close(run(machine(mod), np.float32([1, 42]), name="forward"), np.float32([-42, -1]))
    assert "42" in capfd.readouterr().out


class Decoder(nn.Module):
    def __init__(self):
        self.caches = nn.ModuleDict({"keys": nn.KVCache(2, [3])})

    def step(self, x, length):
        self.caches["keys"].append(x)
        op.debug_func("test_nn.seen", length)
        return op.cumsum(self.caches["keys"].view(length), 0)

    def double(self, x):
        return x * 2


@pytest.mark.parametrize(("mode", "debug"), [("plain", True), ("packed", False)])
def test_a_cache_lasts_from_call_to_call(mode, debug):
    seen = []
    tvm.register_global_func("test_nn.seen", lambda *given: seen.append(given), override=True)
    rows = spec.Tensor(["n", 3], "float32")
    specs = {
        "step": {"x": rows, "length": "int", "$": {"effect_mode": mode}},
        "double": {"x": rows, "$": {"effect_mode": "none"}},
    }
    mod, _ = Decoder().export_tvm(specs, debug)
    assert relax.analysis.well_formed(mod) and "_initialize_effect" in mod
    assert_round_trips(mod)
    model, x = Decoder().jit(specs, debug=debug), torch.from_numpy(floats(5, 3))
    for start, end in [(0, 3), (3, 4), (4, 5)]:
        assert_close(model["step"](x[start:end], end).numpy(), x[:end].cumsum(0).numpy())
        assert_close(model["double"](x).numpy(), x.numpy() * 2)
    assert [length for _, length in seen] == [3, 4, 5] and seen[0][0].startswith(__file__)
    with pytest.raises(InvalidInputError, match="is 10, but must be 7"):
        model["step"](x, 7)


def test_sampling():
    def sample(p, top_p, top_k, u):
        order, falling = op.argsort(p, descending=True), op.sort(p, descending=True)
        return (
            op.multinomial_from_uniform(p, u),
            op.sample_top_p_top_k_from_sorted_prob(falling, order, top_p, top_k, u),
            op.renormalize_top_p_top_k_prob(p, falling, top_p, top_k),
        )

    arrays = {
        "p": np.float32([[0.1, 0.4, 0.2, 0.3]] * 3),
        "top_p": np.float32([[0.6], [1], [1]]),
        "top_k": np.int64([[4], [3], [9]]),
        "u": np.float32([[0.6], [0.99], [0.05]]),
    }
    model = nn.Module()
    model.main = sample
    mod, _ = model.export_tvm(
        {"main": {k: spec.Tensor(x.shape, x.dtype) for k, x in arrays.items()}}
    )
    kept = np.float32([[0, 4, 0, 3], [0, 4, 2, 3], [1, 4, 2, 3]])
    expected = np.int64([[2], [3], [0]]), np.int32([[3], [2], [1]]), kept / kept.sum(1)[:, None]
    assert_close(run(machine(mod), *arrays.values()), expected)


def test_a_mutator_replaces_members():
    class Narrow(nn.Mutator):
        def visit_module(self, name, node):
            return nn.Identity() if isinstance(node, nn.ReLU) else self.visit(name, node)

        def visit_param(self, name, node):
            return nn.Parameter(node.shape, "float16") if name.endswith(("bias", "0")) else node

    model = Perceptron()
    model.more = nn.ParameterDict({"scales": nn.ParameterList([nn.Parameter([1]) for _ in "ab"])})
    narrowed = Narrow().visit("", model).named_parameters()
    assert [name for name, x in narrowed if x.dtype == "float16"] == [
        "layers.0.bias",
        "more.scales.0",
    ]
    assert isinstance(model.layers[1], nn.Identity)


def test_a_layer_may_list_its_own_parameters():
    class Frozen(nn.Linear):
        def named_parameters(self, prefix=""):
            yield f"{prefix}bias", self.bias

    assert [name for name, _ in nn.ModuleList([Frozen(2, 2)]).named_parameters()] == ["0.bias"]


def test_a_cache_under_two_names_is_one_state():
    class Shared(nn.Module):
        def __init__(self):
            self.written = self.read = nn.KVCache(4, [2])

        def forward(self, x):
            self.written.append(x)
            return self.read.view(1)

    mod, _ = Shared().export_tvm({"forward": {"x": spec.Tensor([1, 2], "float32")}})
    x = floats(1, 2)
    assert_close(run(machine(mod), x, x[:0], name="forward"), (x, (x,)))


def test_the_greatest_sample_stays_among_the_top_k():
    prob = -np.sort(-np.random.default_rng(0).dirichlet(np.ones(12), 50)).astype("float32")
    order, every = np.tile(np.arange(12), (50, 1)), np.ones((50, 1), "float32")
    arrays = prob, order, every, np.full((50, 1), 7), np.nextafter(every, 0)
    model = nn.Module()
    model.main = lambda x: nn.op.sample_top_p_top_k_from_sorted_prob(*x)
    mod, _ = model.export_tvm({"main": {"x": [spec.Tensor(x.shape, x.dtype.name) for x in arrays]}})
    assert (run(machine(mod), arrays) == 6).all()


def test_mistakes():
    model, specs = Perceptron(), {"forward": {"x": spec.Tensor([1, 4], "float16")}}
    model.to("float16")
    assert {parameter.dtype for parameter in model.parameters()} == {"float16"}
    for action, error, message in [
        (lambda: model.jit(specs), InvalidInputError, '"layers.0.weight" has no data'),
        (lambda: model.export_tvm({"forward": {}}), InvalidInputError, "lacks the argument x"),
        (lambda: model.export_tvm({"back": {}}), InvalidInputError, "no method back"),
        (lambda: model.jit(specs, out_format="tvm"), UnsupportedError, "out_format"),
        (lambda: model(nn.Tensor.placeholder([1, 4], "float16")), InvalidInputError, "export_tvm"),
        (lambda: model.load_state_dict({}), KeyError, "layers.0.bias"),
        (
            lambda: model.load_state_dict({"layers.0.bias": floats(2)}, False),
            InvalidInputError,
            "float16.*float32",
        ),
        (lambda: nn.llm, AttributeError, "Use nn.KVCache"),
        (lambda: nn.KVCache(4, [2]).finalize(), InvalidInputError, "an attribute of the model"),
    ]:
        with pytest.raises(error, match=message):
            action()
