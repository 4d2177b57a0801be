"""The two sentence encoders that the demo can use: MiniLM, and a stand-in that needs no network."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"

Tokens = dict[str, NDArray[np.int64]]

_STAND_IN_VOCABULARY = 4096
_STAND_IN_WIDTH = 256


@dataclass(frozen=True)
class Encoder:
    """A model that gives a vector for each token, and the function that makes its inputs."""

    name: str
    onnx_file: str
    tokenize: Callable[[Sequence[str]], Tokens]


def download_minilm() -> Encoder:
    """Raises OSError if the files are neither in Hugging Face's cache nor within reach."""
    onnx_file = hf_hub_download(MINILM, "onnx/model.onnx")
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()

    def tokenize(sentences: Sequence[str]) -> Tokens:
        tokens = _padded([tokenizer.encode(sentence).ids for sentence in sentences])
        return tokens | {"token_type_ids": np.zeros_like(tokens["input_ids"])}

    return Encoder(MINILM, onnx_file, tokenize)


def build_stand_in(folder: Path) -> Encoder:
    """Random word vectors through one layer: sentences are alike when they share words."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 18]>
        stand_in (int64[batch, length] input_ids, int64[batch, length] attention_mask)
            => (float[batch, length, {_STAND_IN_WIDTH}] vectors) {{
            words = Gather(table, input_ids)
            mixed = MatMul(words, weight)
            vectors = Tanh(mixed)
        }}""")
    random = np.random.default_rng(0)
    for name, rows in (("table", _STAND_IN_VOCABULARY), ("weight", _STAND_IN_WIDTH)):
        values = random.standard_normal((rows, _STAND_IN_WIDTH), np.float32) / 4
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx_file = str(folder / "stand_in.onnx")
    onnx.save(model, onnx_file)
    return Encoder("the stand-in model", onnx_file, _hash_words)


def _hash_words(sentences: Sequence[str]) -> Tokens:
    split = [re.findall(rb"\w+", sentence.lower().encode()) for sentence in sentences]
    return _padded([[zlib.crc32(word) % _STAND_IN_VOCABULARY for word in row] for row in split])


def _padded(rows: Sequence[Sequence[int]]) -> Tokens:
    ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
    mask = np.zeros_like(ids)
    for index, row in enumerate(rows):
        ids[index, : len(row)] = row
        mask[index, : len(row)] = 1
    return {"input_ids": ids, "attention_mask": mask}
