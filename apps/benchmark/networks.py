"""The exported models in PyTorch, with their published weights or with random ones."""

from collections.abc import Callable
from typing import Any

import timm
import torch
import transformers

from models import (
    BERT_VOCABULARY,
    Arrays,
    Model,
    Size,
    image_inputs,
    noise,
    resized_inputs,
    text_inputs,
)

Network = tuple[torch.nn.Module, Arrays]


class _FirstOutput(torch.nn.Module):
    """Gives a Transformers model positional inputs and one output: logits or last hidden state."""

    def __init__(self, network: torch.nn.Module, input_names: list[str]) -> None:
        super().__init__()
        self.network = network
        self.input_names = input_names

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.network(**dict(zip(self.input_names, inputs, strict=True)))[0]


def _fitted_to_noise(name: str, side: int = 224, **options: Any) -> Network:
    """Seeded weights, with batch norms fitted to noise so that activations keep their scale."""
    network = timm.create_model(name, **options).train()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network(torch.randn(8, 3, side, side))
    return network, image_inputs(side=side)


def _unsettled(network: torch.nn.Module) -> torch.nn.Module:
    """Moves biases off 0 and scales off 1, as training does, so that no engine can drop them."""
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.ndim == 1:
                parameter += 0.05 * torch.randn_like(parameter)
    return network


def _seeded_image_model(name: str) -> Network:
    return _unsettled(timm.create_model(name)), image_inputs()


def _resnet(name: str, pretrained: bool) -> Network:
    if not pretrained:
        return _fitted_to_noise(name, zero_init_last=False)
    return timm.create_model(f"hf_hub:timm/{name}.a1_in1k", pretrained=True), image_inputs()


def _vision_transformer(pretrained: bool) -> Network:
    loader = transformers.AutoModelForImageClassification
    if pretrained:
        network = loader.from_pretrained("google/vit-base-patch16-224")
    else:
        network = loader.from_config(transformers.ViTConfig(num_labels=1000))
    return _FirstOutput(network, ["pixel_values"]), image_inputs()


def _text_model(loader: Any, name: str, config: Any, pretrained: bool) -> Network:
    config.use_cache = False
    if pretrained:
        network = loader.from_pretrained(name, use_cache=False)
    else:
        network = loader.from_config(config)
    inputs = text_inputs(network.config.vocab_size)
    return _FirstOutput(network, list(inputs)), inputs


def _bert(name: str, pretrained: bool, **sizes: int) -> Network:
    return _text_model(transformers.AutoModel, name, transformers.BertConfig(**sizes), pretrained)


def _seeded_text_model(loader: Any, config: Any) -> Network:
    return _with_inputs(_unsettled(loader.from_config(config)), **text_inputs(config.vocab_size))


def _llama() -> Network:
    """Six layers of SmolLM2-135M's thirty."""
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=6,
        num_attention_heads=9,
        num_key_value_heads=3,
        tie_word_embeddings=True,
        use_cache=False,
    )
    return _seeded_text_model(transformers.AutoModelForCausalLM, config)


def _deberta() -> Network:
    """Four layers of DeBERTa-v3-xsmall's twelve, with its relative attention."""
    config = transformers.DebertaV2Config(
        hidden_size=384,
        intermediate_size=1536,
        num_hidden_layers=4,
        num_attention_heads=6,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        vocab_size=BERT_VOCABULARY,
    )
    return _seeded_text_model(transformers.AutoModel, config)


def _load(loader: Any, name: str, pretrained: bool, **options: Any) -> Any:
    if pretrained:
        return loader.from_pretrained(name, **options)
    return loader.from_config(transformers.AutoConfig.from_pretrained(name, **options))


def _with_inputs(network: torch.nn.Module, **inputs: Any) -> Network:
    return _FirstOutput(network, list(inputs)), inputs


def _whisper_encoder(pretrained: bool) -> Network:
    network = _load(transformers.AutoModel, "openai/whisper-tiny", pretrained)
    return _with_inputs(network.encoder, input_features=noise(1, 80, 3000))


def _t5(pretrained: bool) -> Network:
    # With any other attention, PyTorch fails to export it.
    options = {"attn_implementation": "eager", "use_cache": False}
    network = _load(transformers.AutoModelForSeq2SeqLM, "google-t5/t5-small", pretrained, **options)
    source, answer = (text_inputs(network.config.vocab_size, length=each) for each in (128, 32))
    return _with_inputs(network, **source, decoder_input_ids=answer["input_ids"])


def _detr(pretrained: bool) -> Network:
    network = _load(transformers.AutoModelForObjectDetection, "facebook/detr-resnet-50", pretrained)
    return _with_inputs(network, pixel_values=noise(1, 3, 480, 640))


def _wav2vec2(pretrained: bool) -> Network:
    network = _load(transformers.AutoModelForCTC, "facebook/wav2vec2-base-960h", pretrained)
    return _with_inputs(network, input_values=noise(1, 3 * 16000))


_NETWORKS: dict[str, Callable[[bool], Network]] = {
    "resnet18": lambda pretrained: _resnet("resnet18", pretrained),
    "resnet50": lambda pretrained: _resnet("resnet50", pretrained),
    "mobilenetv2": lambda _: _fitted_to_noise("mobilenetv2_100"),
    "minilm": lambda pretrained: _bert(
        "sentence-transformers/all-MiniLM-L6-v2",
        pretrained,
        hidden_size=384,
        num_hidden_layers=6,
        intermediate_size=1536,
    ),
    "bert": lambda pretrained: _bert("google-bert/bert-base-uncased", pretrained),
    "vit": _vision_transformer,
    "gpt2": lambda pretrained: _text_model(
        transformers.AutoModelForCausalLM,
        "openai-community/gpt2",
        transformers.GPT2Config(),
        pretrained,
    ),
    "whisper": _whisper_encoder,
    "t5": _t5,
    "detr": _detr,
    "wav2vec2": _wav2vec2,
    "efficientnet": lambda _: _fitted_to_noise("efficientnet_b0"),
    "mobilenetv3": lambda _: _fitted_to_noise("mobilenetv3_large_100"),
    "densenet": lambda _: _fitted_to_noise("densenet121"),
    "inception": lambda _: _fitted_to_noise("inception_v3", side=299),
    # By default these two start with each residual branch scaled to nothing, hiding its errors.
    "resnext": lambda _: _fitted_to_noise("resnext50_32x4d", zero_init_last=False),
    "regnet": lambda _: _fitted_to_noise("regnety_008", zero_init_last=False),
    "convnext": lambda _: _seeded_image_model("convnext_tiny"),
    "swin": lambda _: _seeded_image_model("swin_tiny_patch4_window7_224"),
    "llama": lambda _: _llama(),
    "deberta": lambda _: _deberta(),
}


def create(name: str, pretrained: bool) -> Network:
    torch.manual_seed(0)
    network, inputs = _NETWORKS[name](pretrained)
    return network.eval(), inputs


def export(network: torch.nn.Module, inputs: Arrays, model: Model) -> None:
    # PyTorch takes an example's dimension of 1 for a constant.
    examples = resized_inputs(inputs, Size(batch=2)) if model.symbolic else inputs
    tensors = tuple(torch.from_numpy(array) for array in examples.values())
    torch.onnx.export(
        network,
        tensors,
        model.onnx_file,
        input_names=list(inputs),
        output_names=["output"],
        opset_version=18,
        dynamic_shapes=_symbolic_shapes(network, tensors) if model.symbolic else None,
        # So that the static variants can share the weights.
        external_data=model.symbolic,
        verbose=False,
    )
    model.save_inputs(inputs)


def _symbolic_shapes(network: torch.nn.Module, tensors: tuple[torch.Tensor, ...]) -> Any:
    batch, length = torch.export.dims("batch", "length")
    shapes = torch.export.ShapesCollection()
    for tensor in tensors:
        shapes[tensor] = {0: batch} if tensor.is_floating_point() else {0: batch, 1: length}
    return shapes.dynamic_shapes(network, tensors)
