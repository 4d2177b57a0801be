"""Exports one speed model from PyTorch to ONNX: ``python export.py name folder``."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
import transformers

from models import Arrays, Model, image_inputs, text_inputs

Network = tuple[torch.nn.Module, Arrays]


class _FirstOutput(torch.nn.Module):
    """Gives a Transformers model positional inputs and one output: logits or last hidden state."""

    def __init__(self, network: torch.nn.Module, input_names: list[str]) -> None:
        super().__init__()
        self.network = network
        self.input_names = input_names

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.network(**dict(zip(self.input_names, inputs, strict=True)))[0]


def _resnet(name: str) -> Network:
    return timm.create_model(f"hf_hub:{name}", pretrained=True), image_inputs()


def _mobilenet() -> Network:
    """Seeded weights, with batch norms fitted to noise so that activations keep their scale."""
    torch.manual_seed(0)
    network = timm.create_model("mobilenetv2_100").train()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network(torch.randn(8, 3, 224, 224))
    return network, image_inputs()


def _vision_transformer(name: str) -> Network:
    network = transformers.AutoModelForImageClassification.from_pretrained(name)
    return _FirstOutput(network, ["pixel_values"]), image_inputs()


def _text_model(loader: Any, name: str) -> Network:
    network = loader.from_pretrained(name, use_cache=False)
    inputs = text_inputs(network.config.vocab_size)
    return _FirstOutput(network, list(inputs)), inputs


_NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet18": lambda: _resnet("timm/resnet18.a1_in1k"),
    "resnet50": lambda: _resnet("timm/resnet50.a1_in1k"),
    "mobilenetv2": _mobilenet,
    "minilm": lambda: _text_model(transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2"),
    "bert": lambda: _text_model(transformers.AutoModel, "google-bert/bert-base-uncased"),
    "vit": lambda: _vision_transformer("google/vit-base-patch16-224"),
    "gpt2": lambda: _text_model(transformers.AutoModelForCausalLM, "openai-community/gpt2"),
}


def export(name: str, model: Model) -> None:
    network, inputs = _NETWORKS[name]()
    torch.onnx.export(
        network.eval(),
        tuple(torch.from_numpy(array) for array in inputs.values()),
        model.onnx_file,
        input_names=list(inputs),
        output_names=["output"],
        opset_version=18,
        external_data=False,
        verbose=False,
    )
    model.save_inputs(inputs)


if __name__ == "__main__":
    export(sys.argv[1], Model(Path(sys.argv[2])))
