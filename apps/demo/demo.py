"""Compiles a sentence encoder, ranks sentences with it, and times it beside ONNX Runtime."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from encoders import MINILM, Encoder, Tokens, build_stand_in, download_minilm
from numpy.typing import ArrayLike, NDArray

import tvm
from tvm.relax.frontend.onnx import from_onnx

QUERY = "How can I make my model run faster?"
CANDIDATES = (
    "The cat sleeps on the warm windowsill.",
    "A compiler turns a neural network into quick machine code.",
    "She baked a lemon cake for her brother.",
    "Fusing operators can make a model run faster.",
    "Our train leaves Lisbon at noon.",
)

# The same for both engines, and the count that the benchmark uses.
THREADS = min(2, len(os.sched_getaffinity(0)))
TIMING_SECONDS = 1.0

Call = Callable[[], ArrayLike]


def choose_encoder(folder: Path) -> Encoder:
    try:
        return download_minilm()
    except OSError as error:
        print(f"Cannot fetch {MINILM} from the network: {str(error).splitlines()[0]}")
        print("Using a small stand-in instead, which only notices shared words.")
        return build_stand_in(folder)


def compile_with_libtvm(encoder: Encoder, tokens: Tokens) -> Call:
    os.environ["TVM_NUM_THREADS"] = str(THREADS)
    executable = tvm.compile(from_onnx(encoder.onnx_file), target="llvm")
    main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]
    return lambda: main(**tokens)


def load_in_onnx_runtime(encoder: Encoder, tokens: Tokens) -> Call:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(encoder.onnx_file, options)
    return lambda: session.run(None, tokens)[0]


def print_ranking(token_vectors: NDArray[np.float32], mask: NDArray[np.int64]) -> None:
    """A sentence's vector is the mean of its tokens', and similarity is the cosine."""
    sentences = (token_vectors * mask[:, :, None]).sum(axis=1)
    sentences /= np.linalg.norm(sentences, axis=1, keepdims=True)
    similarities = sentences[1:] @ sentences[0]
    print(f'\nMost like "{QUERY}"')
    for similarity, sentence in sorted(zip(similarities, CANDIDATES, strict=True), reverse=True):
        print(f"  {similarity:5.2f}  {sentence}")


def median_milliseconds(call: Call) -> float:
    times: list[float] = []
    while sum(times) < TIMING_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def show(encoder: Encoder) -> None:
    tokens = encoder.tokenize([QUERY, *CANDIDATES])

    print(f"Compiling {encoder.name} for this CPU...", end=" ", flush=True)
    start = time.perf_counter()
    ours = compile_with_libtvm(encoder, tokens)
    print(f"{time.perf_counter() - start:.1f} s")
    vectors = np.asarray(ours())
    print_ranking(vectors, tokens["attention_mask"])

    # ONNX Runtime starts only after our timing, so that its threads cannot spin during it.
    print(f"\nEncoding these {len(vectors)} sentences on {THREADS} threads")
    print(f"  libtvm        {median_milliseconds(ours):6.2f} ms")
    theirs = load_in_onnx_runtime(encoder, tokens)
    print(f"  ONNX Runtime  {median_milliseconds(theirs):6.2f} ms")
    difference = np.abs(vectors - np.asarray(theirs())).max()
    print(f"The largest difference between their outputs is {difference:.0e}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show(choose_encoder(Path(scratch)))
