"""Vectors, barriers and reducers, as programs for Apache TVM write them."""

import sys
from pathlib import Path

import numpy as np
import pytest

import tvm
from tvm import te, tir

sys.path.append(str(Path(__file__).parents[1] / "eras"))

import test_vectors  # noqa: E402
from test_stages import ARGMAX, X  # noqa: E402


def test_statements_on_vectors(gpu):
    test_vectors.test_statements_on_vectors(gpu.kind)


@pytest.mark.large
def test_tensors_of_vectors(gpu):
    test_vectors.test_tensors_of_vectors(gpu.kind)


def test_a_barrier_is_a_call():
    call = tir.Call(None, "tir.tvm_storage_sync", ["shared"])
    assert tir.Evaluate(call).script().strip() == "T.barrier()"


@pytest.mark.large
def test_threads_do_not_share_a_reducer_of_ones_own(gpu):
    x, k = te.placeholder(X.shape), te.reduce_axis((0, 20))
    position, largest = te.compute((12,), lambda i: ARGMAX((k, x[i, k]), k))
    s = te.create_schedule(position.op)
    partial, _ = s.rfactor(position, s[position].split(k, 8)[1])
    (rows,), (lanes,) = s[position].op.axis, s[position].op.reduce_axis
    s[position].bind(rows, te.thread_axis("blockIdx.x"))
    s[position].bind(lanes, te.thread_axis("threadIdx.x"))
    s[partial].compute_at(s[position], lanes)
    with pytest.warns(match="is not moved"), pytest.warns(match="stays a serial loop"):
        module = tvm.build(s, [x, position, largest], gpu.target)
    arrays = X, np.empty(12, "int32"), np.empty(12, "float32")
    module(*(tensors := [gpu.tensor(each) for each in arrays]))
    np.testing.assert_array_equal(tensors[1].numpy(), X.argmax(1))
