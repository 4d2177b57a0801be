"""Views of bytes, and tensors that a program allocates for its kernels."""

import numpy as np
import pytest
from relax_harness import assert_close, floats, machine, module_of, run, size, tensor

import tvm
from tvm import relax
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax import op
from tvm.script import from_source


def test_views(target):
    views = [
        ([3, 2], "float32", 0),
        ([2], "int32", 8),
        ([5], "uint8", 3),
        ([2], "int64", 4),
        ([2, 2], "int16", 6),
    ]
    n = size("n")

    def write(bb, x):
        last = op.memory.view(x, [1], relative_byte_offset=relax.PrimValue(n * 12 - 4))
        return [*(op.memory.view(x, *each) for each in views), op.memory.ensure_zero_offset(last)]

    vm, x = machine(module_of([tensor("x", [n, 3])], write), target), floats(2, 3)
    expected = [np.ndarray(shape, dtype, x.tobytes(), offset) for shape, dtype, offset in views]
    assert_close(run(vm, x, target=target), [*expected, x[-1, -1:]], tolerance=0)
    with pytest.raises(InvalidInputError, match="the view ends at byte 24, but the tensor has 12"):
        run(vm, x[:1], target=target)


def program(*statements):
    body = "\n        ".join(statements)
    return from_source(f"""
@I.ir_module
class Module:
    @T.prim_func(private=True)
    def increment(A: T.Buffer((2,), "float32"), B: T.Buffer((2,), "float32")):
        for i in range(2):
            B[i] = A[i] + 1

    @R.function(pure=False)
    def main(x: R.Tensor((2,), "float32")):
        storage = R.memory.alloc_storage(R.shape([16]), R.prim_value(0), R.str("global"), "uint8")
        a = R.memory.alloc_tensor(storage, 0, R.shape([2]), R.dtype("float32"))
        b = R.memory.alloc_tensor(storage, R.prim_value(8), R.shape([2]), "float32")
        over_a = R.memory.alloc_tensor(storage, 0, R.shape([2]), "float32")
        own = R.builtin.alloc_tensor(R.shape([2]), "float32", 0)
        Module.increment(x, a)
        {body}
""")


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_kernels_fill_allocated_tensors(is_cleaned):
    mod = program(
        "Module.increment(a, b)",
        "total = a + b",
        "R.memory.kill_tensor(a)",
        "Module.increment(total, over_a)",
        "Module.increment(over_a, own)",
        "R.memory.kill_storage(storage)",
        "return b, own",
    )
    tvm.ir.assert_structural_equal(from_source(mod.script()), mod)
    if is_cleaned:
        passes = relax.transform.EliminateCommonSubexpr(), relax.transform.DeadCodeElimination()
        mod = tvm.transform.Sequential([*passes, relax.get_pipeline("zero")])(mod)
    x = floats(2)
    assert_close(run(machine(mod), x), (x + 2, x * 2 + 5))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("Module.increment(x, over_a)", "used after another was put in its storage"),
        ("Module.increment(x, a)", "no new tensor to fill"),
        ("Module.increment(b, a)", "must differ, and follow the others"),
        ("a = a + b", "Unfilled"),
    ],
)
def test_what_depends_on_the_storage_is_refused(statement, message):
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        tvm.compile(program(statement, "return a"))
