"""Scripts compile, schedule and give NumPy's results."""

import subprocess
import sys

import numpy as np
import pytest
import script_programs
from script_programs import CPU, GPU

import tvm
from tvm.script import from_source
from tvm.script import ir as I
from tvm.script import tir as T
from tvm.script.ir_builder import IRBuilder


def test_on_the_cpu():
    library = script_programs.check(CPU, "llvm")
    with pytest.raises(ValueError, match="n is {too} large"):
        library["scalars"](np.zeros(8, "float32"), 9, 1.0, np.zeros(9, "float32"))


@pytest.mark.parametrize("kind", ["opencl", "vulkan"])
def test_on_a_gpu(kind):
    if not tvm.device(kind).exist:
        pytest.skip(f"there is no {kind} device")
    script_programs.check(GPU, kind)


def test_a_module_sees_its_surroundings():
    size, dtype = 4, "int32"

    @I.ir_module
    class Module:
        I.module_attrs({"level": 3})

        @T.macro
        def fill(A, value=2):
            for i in range(size):
                A[i] = value

        @T.prim_func
        def main(A: T.Buffer((size,), dtype)):
            fill(A)  # noqa: F821

        @T.prim_func(private=True)
        def helper(A: T.Buffer((size,), dtype)):
            fill(A, value=size)  # noqa: F821

    assert Module["main"].attrs == {"global_symbol": "main"}
    assert Module["helper"].attrs == {}
    assert Module.attrs["level"] == 3
    assert [int(Module[name].body.body.value) for name in ("main", "helper")] == [2, 4]


def test_macros_are_hygienic_unless_told():
    text = """
        value = 1
        @T.macro(hygienic={})
        def put(A):
            A[0] = value
            return A[0] + 1

        @T.prim_func
        def main(A: T.Buffer((2,), "int32")):
            value = 2
            A[1] = put(A)
    """
    assert [int(from_source(text.format(flag)).body[0].value) for flag in (True, False)] == [1, 2]


def test_text_may_import_our_names_and_be_given_others():
    text = """
from typing import TypeVar
import tvm
from tvm.script import tirx as X
n = TypeVar("n")

@tvm.script.ir_module
class Module:
    @X.prim_func(s_tir=True)
    def main(A: X.Buffer((n, m, *tail), "float32")):
        m = X.int64()
        for i, j in X.grid(n, m):
            with X.sblock(f"copy_{len(tail)}"):
                A[i, j, 0] = twice(A[i, j, 1])
"""
    func = from_source(text, {"tail": [2], "twice": lambda x: x * 2})["main"]
    assert str(func.params[0].shape) == "(n, m, 2)"
    assert func.body.body.body.name_hint == "copy_1"
    assert isinstance(func.body.body.body.body.value, tvm.tir.Mul)


def test_strides_are_named_for_tensorize():
    assert CPU["windows"].func.attrs["tir.stride.0.1"] == "stride"


def test_the_builder_writes_what_the_parser_does():
    @T.prim_func(private=True)
    def parsed(A: T.Buffer((4,))):
        for i in range(4):
            if i < 2:
                A[i] = 1
            else:
                A[i] = 2

    buffer = tvm.tir.decl_buffer((4,))
    with IRBuilder() as ib, T.serial(4) as i, T.If(i < 2):
        with T.Then():
            T.buffer_store(buffer, 1, [i])
        with T.Else():
            T.buffer_store(buffer, 2, [i])
    tvm.ir.assert_structural_equal(tvm.tir.PrimFunc([buffer], ib.get()), parsed)


def test_postponed_annotations_and_a_command_line():
    code = """from __future__ import annotations
from tvm.script import tirx as T
def make(size):
    @T.prim_func
    def main(A: T.Buffer((size,), "int8")):
        A[0] = 1
    return main
print(make(5).params[0])
"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert output.stdout == 'T.Buffer([5], "int8")\n', output.stderr
