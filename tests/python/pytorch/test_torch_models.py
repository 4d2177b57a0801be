"""Whole models against eager PyTorch."""

import functools

import numpy as np
import pytest
import torch
from torch_harness import imported

transformers = pytest.importorskip("transformers", reason="it comes with the bench extra")
pytest.importorskip("timm", reason="it comes with the bench extra")

import importers  # noqa: E402
import models  # noqa: E402
import networks  # noqa: E402
from race import relative_error  # noqa: E402

pytestmark = pytest.mark.large

ERROR_BOUND = 1e-4


@functools.cache
@torch.no_grad()
def eager_output(name):
    network, inputs = networks.create(name, pretrained=True)
    return network(*map(torch.from_numpy, inputs.values())).numpy()


@pytest.mark.parametrize("route", [importers.by_export, importers.by_compile])
@pytest.mark.parametrize("name", models.SPEED_MODELS)
def test_speed_model_matches_eager(name, route):
    torch.compiler.reset()
    assert relative_error(np.asarray(route(name)()), eager_output(name)) <= ERROR_BOUND


def small(loader, config, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 2}
    return loader.from_config(config(vocab_size=99, **sizes, **options)).eval()


def llama():
    options = {"intermediate_size": 48, "num_key_value_heads": 2}
    return small(transformers.AutoModelForCausalLM, transformers.LlamaConfig, **options)


def tokens(batch, length):
    inputs = models.text_inputs(99, batch, length)
    return {name: torch.from_numpy(array) for name, array in inputs.items()}


@pytest.mark.parametrize("family", ["bert", "llama"])
@torch.no_grad()
def test_text_model_at_any_size(family):
    network = (
        llama() if family == "llama" else small(transformers.AutoModel, transformers.BertConfig)
    )
    network.config.use_cache = False
    sizes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    example = tokens(2, 9)
    run = imported(
        torch.export.export(network, (), example, dynamic_shapes=dict.fromkeys(example, sizes))
    )
    for inputs in (tokens(1, 1), tokens(1, 33), tokens(5, 16)):
        actual, expected = run(*inputs.values())[0], network(**inputs)[0]
        assert relative_error(actual.numpy(), expected.numpy()) <= ERROR_BOUND


def test_generating_with_a_growing_cache():
    torch.compiler.reset()
    network = llama()
    options = {"max_new_tokens": 6, "output_logits": True, "return_dict_in_generate": True}
    expected = network.generate(**tokens(1, 5), **options)
    network.forward = torch.compile(network.forward, backend="tvm")
    actual = network.generate(**tokens(1, 5), **options)
    logits = (torch.stack(each.logits).numpy() for each in (actual, expected))
    assert relative_error(*logits) <= ERROR_BOUND
