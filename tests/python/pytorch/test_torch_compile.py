"""torch.compile(backend="tvm"), against eager PyTorch."""

import copy
import gc
import weakref

import pytest
import torch
from torch_harness import assert_same

import tvm
from tvm.error import UnsupportedError

nn, F = torch.nn, torch.nn.functional


@pytest.fixture(autouse=True)
def modules(monkeypatch):
    """All that have been compiled."""
    torch.compiler.reset()
    torch.manual_seed(0)
    seen, compile_ = [], tvm.compile
    monkeypatch.setattr(
        tvm, "compile", lambda mod, to: seen.append(repr(mod["main"])) or compile_(mod, to)
    )
    return seen


def compiled(model, **options):
    return torch.compile(model, backend="tvm", **options)


def check(model, fast, *inputs):
    assert_same(fast(*inputs), model(*inputs))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode, torch.enable_grad])
@pytest.mark.large
def test_layers_stay_whole(mode, modules):
    model = nn.Sequential(
        nn.Conv1d(5, 5, 3, padding=1),
        nn.BatchNorm1d(5),
        nn.Upsample(scale_factor=2),
        nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
    ).eval()
    with mode():
        check(model, compiled(model, fullgraph=True), torch.randn(2, 5, 4))
    (listing,) = modules
    assert "attention(" in listing and "layer_norm(" in listing and "softmax(" not in listing


@pytest.mark.large
@torch.no_grad()
def test_fused_transformer_layers_with_masks():
    layer = nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu", batch_first=True, norm_first=True)
    layer.eval()
    for parameter in layer.parameters():
        parameter.normal_(std=0.3)

    def function(x, padding, future):
        attend = layer.self_attn
        return (
            layer(x, src_key_padding_mask=padding),
            layer(x, future, padding),
            attend(x, x, x, attn_mask=future),
            attend(x, x, x, padding, average_attn_weights=False),
            attend(x, x, x, need_weights=False)[0],
        )

    padding = torch.arange(5) >= torch.tensor([[3], [5]])
    check(function, compiled(function), torch.randn(2, 5, 8), padding, torch.ones(5, 5).triu(1) > 0)


def test_one_compile_serves_every_later_shape(modules):
    model = nn.Sequential(nn.Linear(4, 3), nn.LayerNorm(3), nn.Flatten())
    fast = compiled(model)
    for batch, length in [(2, 5), (3, 6), (9, 2), (4, 4)]:
        check(model, fast, torch.randn(batch, length, 4))
    assert len(modules) == 2


@pytest.mark.large
def test_numbers_in_and_out():
    def function(x, count, factor):
        return F.leaky_relu(x[:count], factor) * factor + count, x.shape[0] * 2, None

    fast = compiled(function, dynamic=True)
    for length, count, factor in [(6, 3, 0.5), (9, 4, 0.25), (7, 9, 0.25), (5, -2, 0.25)]:
        x = torch.randn(length)
        actual, expected = fast(x, count, factor), function(x, count, factor)
        assert_same(actual[0], expected[0])
        assert actual[1:] == expected[1:]


def test_a_float_that_varies_is_an_input(modules):
    def function(x, temperature):
        return (x / temperature).softmax(-1)

    fast = compiled(function)
    for temperature in (0.5, 0.7, 1.3):
        check(function, fast, torch.randn(2, 3), temperature)
    assert len(modules) == 2


def test_an_input_with_a_pending_negation():
    check(torch.sin, compiled(lambda x: x.sin()), torch.tensor([1 + 2j]).conj().imag)


def test_a_fused_optimizers_step_on_a_few_rows_is_seen():
    model, ids = nn.Embedding(100, 8), torch.arange(3)
    fast = compiled(model)
    check(model, fast, ids)
    model(ids).sum().backward()
    torch.optim.SGD(model.parameters(), lr=1, fused=True).step()
    check(model, fast, ids)


def test_parameters_are_packed_once_and_again_when_they_change(modules):
    model, x = nn.Linear(4, 3), torch.randn(2, 4)
    fast = compiled(model)
    changes = [
        lambda: None,
        lambda: model.load_state_dict(nn.Linear(4, 3).state_dict()),
        lambda: model.weight.detach()[1, 1].add_(1),
        lambda: model.weight.data.mul_(2),
        model.share_memory,
        lambda: setattr(model.bias, "data", torch.ones(3)),
        lambda: setattr(model, "weight", nn.Parameter(torch.randn(3, 4))),
    ]
    for count, change in enumerate(changes, 1):
        change()
        check(model, fast, x)
        check(model, fast, x)
        assert len(modules) == count
        assert modules[-1].splitlines()[0].count("float32") == 1


def test_modules_of_one_class_keep_their_own_weights_and_free_them(modules):
    models, x = [nn.Linear(4, 3), nn.Linear(4, 3)], torch.randn(2, 4)
    fast = compiled(lambda model, x: model(x))
    for number in [0, 1, 0, 1]:
        assert_same(fast(models[number], x), models[number](x))
    assert len(modules) == 2
    storage = weakref.ref(models.pop().weight.untyped_storage())
    gc.collect()
    assert storage() is None


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.last = torch.zeros(3)

    def forward(self, x):
        self.total += x
        result, self.last = self.total * self.last, x.sin()
        return result


@pytest.mark.parametrize(
    "mode", [torch.enable_grad, pytest.param(torch.inference_mode, marks=pytest.mark.large)]
)
def test_state_is_updated_and_not_packed(mode, modules):
    model = Stateful()
    fast = compiled(copy.deepcopy(model))
    for x in torch.randn(6, 3):
        with mode():
            check(model, fast, x)
    assert len(modules) <= 3


@pytest.mark.large
def test_weights_made_in_inference_mode_may_change():
    with torch.inference_mode():
        model, x = nn.Linear(40, 3), torch.randn(2, 40)
        fast = compiled(model)
        check(model, fast, x)
        model.weight[0, 1] = 5
        check(model, fast, x)


@pytest.mark.parametrize("dynamic", [False, pytest.param(True, marks=pytest.mark.large)])
def test_mutations_views_and_strides_are_as_in_eager(dynamic):
    def function(x, image):
        x.mul_(2)
        y = x.cos()
        return x[1:, ::2], y.t(), y.split(2)[1], image.relu(), image[1], image.sum(0).mT

    def run(function):
        torch.manual_seed(1)
        x, image = torch.randn(5, 6)[1:], torch.randn(2, 5, 7, 3).permute(0, 3, 1, 2)
        results = function(x, image)
        for y in results:
            y.add_(1)
        return [x, image, *results]

    actual, expected = run(compiled(function, dynamic=dynamic)), run(function)
    assert_same(actual, expected)
    assert [y.stride() for y in actual] == [y.stride() for y in expected]


def test_tensors_are_not_copied(monkeypatch):
    addresses = []

    class Spy(tvm.relax.VirtualMachine):
        def __getitem__(self, name):
            def call(capsule):
                x = torch.from_dlpack(capsule)
                y = self._functions[name](x)
                addresses.extend([x.data_ptr(), torch.from_dlpack(y).data_ptr()])
                return y

            return call

    monkeypatch.setattr(tvm.relax, "VirtualMachine", Spy)
    x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    y = compiled(lambda x: x.relu())(x)
    assert addresses == [x.data_ptr(), y.data_ptr()]


def test_gradients_are_refused():
    model, x = nn.Linear(4, 3), torch.randn(2, 4, requires_grad=True)
    y = compiled(model)(x).relu_()
    with pytest.raises(UnsupportedError, match="is for inference, and computes no gradients"):
        torch.autograd.grad(y.sum(), x)

    changed = x * 2
    compiled(lambda x: x.relu_())(changed)
    assert_same(changed, x.relu() * 2)
    with pytest.raises(UnsupportedError, match="is for inference"):
        changed.sum().backward()


@pytest.mark.large
def test_graph_breaks_and_constants():
    def function(x):
        y = x * torch.tensor([1.0, 2.0])
        return y[y > 0].sum() if y.sum() > 0 else y.t()

    fast = compiled(function)
    for sign in (1, -1):
        check(function, fast, sign * torch.rand(3, 2))


@pytest.mark.large
def test_graphs_that_compute_little():
    x = torch.randn(3, 2)
    for function in (lambda x: x.t()[1], lambda x: (x[:0] + 1, x.sum() > 0, torch.ones(2))):
        check(function, compiled(function), x)


@pytest.mark.large
def test_draws_follow_the_seed():
    fast = compiled(lambda x: F.dropout(x, 0.25))
    draws = []
    for seed in (1, 2, 1):
        torch.manual_seed(seed)
        draws.append(fast(torch.ones(10_000)))
    assert draws[0].equal(draws[2]) and not draws[0].equal(draws[1])
    assert_same(draws[0].unique(), torch.tensor([0, 4 / 3]))
    assert abs(draws[0].mean() - 1) < 0.03


@pytest.mark.large
def test_pipeline_and_autocast(modules):
    model, x = nn.Linear(16, 3), torch.randn(2, 16)
    y = compiled(model, options={"pipeline": tvm.relax.transform.ToMixedPrecision()})(x)
    assert "float16" in modules[0]
    assert_same(y, F.linear(x.half().float(), model.weight.half().float(), model.bias))
    with torch.autocast("cpu", torch.bfloat16):
        check(model, compiled(model), x)


def test_refusals():
    with pytest.raises(RuntimeError, match=r"(?s)aten.digamma.default.*aten.lgamma.default"):
        compiled(lambda x: x.lgamma().digamma())(torch.ones(2))
    with pytest.raises(RuntimeError, match="the pipeline is 'zero'"):
        compiled(lambda x: x.sin(), options={"pipeline": "zero"})(torch.ones(2))
    with pytest.raises(UnsupportedError, match=r"Call eval\(\)"):
        compiled(nn.BatchNorm1d(2))(torch.ones(3, 2))
