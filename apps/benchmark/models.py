"""The benchmark's models, as ONNX files with sample inputs, kept in a cache.

Run this file to fill the cache ahead of time: ``python models.py [name ...]``.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.generic]]

SPEED_MODELS = ("resnet18", "resnet50", "mobilenetv2", "minilm", "bert", "vit", "gpt2")

# After a speed model's name, for its export with a symbolic batch and, for a text, length.
SYMBOLIC = "-symbolic"

# Downloaded as ONNX rather than exported. Its batch and length are symbolic.
PUBLISHED_MINILM = "minilm-published"

COVERAGE_MODELS = (PUBLISHED_MINILM, "piper", "kokoro", "whisper", "t5", "detr", "wav2vec2")

INT8_MODELS = ("resnet50-int8", "minilm-int8")

# More architectures, with seeded weights, which show whether the speed comes from general rules.
OTHER_MODELS = (
    "efficientnet",
    "mobilenetv3",
    "densenet",
    "inception",
    "resnext",
    "regnet",
    "convnext",
    "swin",
    "llama",
    "deberta",
)

ALL_MODELS = (*SPEED_MODELS, *COVERAGE_MODELS, *OTHER_MODELS, *INT8_MODELS)

BERT_VOCABULARY = 30522


class Size(NamedTuple):
    batch: int = 1
    length: int = 128
    """Of a text. An image has none."""


@dataclass(frozen=True)
class Model:
    """A folder that holds one model and the inputs that it is measured on."""

    folder: Path
    size: Size | None = None
    """Chooses a static variant, in the folder of a symbolic model."""

    @property
    def network(self) -> str:
        return self.folder.name.removesuffix(SYMBOLIC)

    @property
    def name(self) -> str:
        return self.folder.name + self._suffix

    @property
    def symbolic(self) -> bool:
        return self.folder.name.endswith(SYMBOLIC) and not self.size

    @property
    def onnx_file(self) -> Path:
        return self.folder / f"model{self._suffix}.onnx"

    @property
    def inputs_file(self) -> Path:
        return self.folder / f"inputs{self._suffix}.npz"

    @property
    def _suffix(self) -> str:
        return "-{}x{}".format(*self.size) if self.size else ""

    def inputs(self) -> Arrays:
        """The sample inputs by name, in the order that the model takes them."""
        with np.load(self.inputs_file) as archive:
            return dict(archive)

    def save_inputs(self, inputs: Arrays) -> None:
        np.savez(self.inputs_file, allow_pickle=False, **inputs)


def noise(*shape: int, seed: int = 0) -> NDArray[np.float32]:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def image_inputs(seed: int = 0, batch: int = 1, side: int = 224) -> Arrays:
    """Square images of Gaussian noise."""
    return {"image": noise(batch, 3, side, side, seed=seed)}


def text_inputs(vocabulary: int, batch: int = 1, length: int = 128) -> Arrays:
    """Random token ids, with an attention mask whose last eighth is zero."""
    ids = np.random.default_rng(0).integers(vocabulary, size=(batch, length), dtype=np.int64)
    mask = np.ones_like(ids)
    mask[:, length - length // 8 :] = 0
    return {"input_ids": ids, "attention_mask": mask}


def resized_inputs(inputs: Arrays, size: Size) -> Arrays:
    """Inputs of the same kind as those of a speed model."""
    if "image" in inputs:
        return image_inputs(batch=size.batch)
    return text_inputs(BERT_VOCABULARY, *size)


def published_minilm_inputs(batch: int = 1, length: int = 128) -> Arrays:
    inputs = text_inputs(BERT_VOCABULARY, batch, length)
    return inputs | {"token_type_ids": np.zeros((batch, length), np.int64)}


def _phonemes(batch: int, length: int) -> NDArray[np.int64]:
    """Random ids of letters and sounds, in the alphabets of both voices."""
    return np.random.default_rng(0).integers(16, 120, size=(batch, length), dtype=np.int64)


def piper_inputs(batch: int = 1, length: int = 64) -> Arrays:
    """The first and last scales are those of the model's noise, which no two engines share."""
    return {
        "input": _phonemes(batch, length),
        "input_lengths": np.full(batch, length, np.int64),
        "scales": np.array([0, 1, 0], np.float32),
    }


def kokoro_inputs(length: int = 32) -> Arrays:
    """Noise of a voice's magnitude stands in for its style.

    Most such noise is so unlike a voice that the sound overshoots a thousandfold, in any engine.
    This seed is the first whose sound has a normal level.
    """
    return {
        "input_ids": np.pad(_phonemes(1, length - 2), [(0, 0), (1, 1)]),
        "style": noise(1, 256, seed=2) / np.float32(4),
        "speed": np.ones(1, np.float32),
    }


# The repository on Hugging Face, the file in it, and the sample inputs.
_PUBLISHED: dict[str, tuple[str, str, Callable[[], Arrays]]] = {
    PUBLISHED_MINILM: ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", published_minilm_inputs),
    "minilm-int8": (
        "Xenova/all-MiniLM-L6-v2",
        "onnx/model_quantized.onnx",
        published_minilm_inputs,
    ),
    "piper": (
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        piper_inputs,
    ),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", kokoro_inputs),
}


def comes_from_pytorch(name: str) -> bool:
    return name not in _PUBLISHED and name not in INT8_MODELS


def fetch(name: str) -> Model:
    """Returns the model from the cache, downloading and exporting it on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libtvm" / "models"
    model = Model(cache / name)
    if not model.folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # The folder appears by one rename, so an interrupted export leaves nothing behind.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Model(Path(scratch) / name)
            draft.folder.mkdir()
            _create(name, draft)
            draft.folder.rename(model.folder)
    return model


def fetch_static(name: str, size: Size) -> Model:
    """Returns a speed model whose dimensions are fixed at the given size."""
    if size == Size():
        return fetch(name)
    model = Model(fetch(name + SYMBOLIC).folder, size)
    # The inputs are written last, so an interrupted run is made again.
    if not model.inputs_file.exists():
        _run_script("fix_sizes.py", model.folder, *map(str, size))
    return model


def _create(name: str, model: Model) -> None:
    print(f"Fetching {name} into the cache", file=sys.stderr)
    if name in _PUBLISHED:
        from huggingface_hub import hf_hub_download

        repository, file, inputs = _PUBLISHED[name]
        shutil.copyfile(hf_hub_download(repository, file), model.onnx_file)
        model.save_inputs(inputs())
    elif name == "resnet50-int8":
        _run_script("quantize.py", fetch("resnet50").folder, model.folder)
    else:
        _run_script("export.py", model.folder)


def _run_script(script: str, *arguments: str | Path) -> None:
    # Its own process, so that its memory and threads are gone before anything is timed.
    subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)


if __name__ == "__main__":
    for requested in sys.argv[1:] or ALL_MODELS:
        print(fetch(requested).onnx_file)
