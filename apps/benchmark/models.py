"""The benchmark's models, as ONNX files with sample inputs, kept in a cache.

Run this file to fill the cache ahead of time: ``python models.py [name ...]``.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.generic]]

SPEED_MODELS = ("resnet18", "resnet50", "mobilenetv2", "minilm", "bert", "vit", "gpt2")

# Downloaded as ONNX rather than exported. Its batch and length are symbolic.
PUBLISHED_MINILM = "minilm-published"

ALL_MODELS = (*SPEED_MODELS, PUBLISHED_MINILM)

BERT_VOCABULARY = 30522


@dataclass(frozen=True)
class Model:
    """A folder that holds one model and the inputs that it is measured on."""

    folder: Path

    @property
    def onnx_file(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def inputs_file(self) -> Path:
        return self.folder / "inputs.npz"

    def inputs(self) -> Arrays:
        """The sample inputs by name, in the order that the model takes them."""
        with np.load(self.inputs_file) as archive:
            return dict(archive)

    def save_inputs(self, inputs: Arrays) -> None:
        np.savez(self.inputs_file, allow_pickle=False, **inputs)


def image_inputs() -> Arrays:
    """One 224x224 image of Gaussian noise."""
    return {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


def text_inputs(vocabulary: int, batch: int = 1, length: int = 128) -> Arrays:
    """Random token ids, with an attention mask whose last eighth is zero."""
    ids = np.random.default_rng(0).integers(vocabulary, size=(batch, length), dtype=np.int64)
    mask = np.ones_like(ids)
    mask[:, length - length // 8 :] = 0
    return {"input_ids": ids, "attention_mask": mask}


def published_minilm_inputs(batch: int = 1, length: int = 128) -> Arrays:
    inputs = text_inputs(BERT_VOCABULARY, batch, length)
    return inputs | {"token_type_ids": np.zeros((batch, length), np.int64)}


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


def _create(name: str, model: Model) -> None:
    print(f"Fetching {name} into the cache", file=sys.stderr)
    if name == PUBLISHED_MINILM:
        from huggingface_hub import hf_hub_download

        downloaded = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        model.onnx_file.write_bytes(Path(downloaded).read_bytes())
        model.save_inputs(published_minilm_inputs())
    else:
        # Its own process, so that PyTorch's memory and threads are gone before anything is timed.
        exporter = Path(__file__).with_name("export.py")
        subprocess.run([sys.executable, exporter, name, model.folder], check=True)


if __name__ == "__main__":
    for requested in sys.argv[1:] or ALL_MODELS:
        print(fetch(requested).onnx_file)
