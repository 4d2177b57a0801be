"""Loops written as recursion, closures, and calls that leave ranks or shapes to the run."""

import numpy as np
import pytest
from relax_harness import assert_close, floats, machine, module_of, run, size, tensor
from relax_models import assert_round_trips

import tvm
from tvm import relax, topi
from tvm.error import InvalidInputError
from tvm.script import from_source
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tir as T


@tvm.register_global_func("test_calls.signs", override=True)
def _(x):
    array = x.numpy()
    return tvm.runtime.tensor(array[array > 0]), tvm.runtime.tensor(array[array < 0][None])


@I.ir_module
class Loops:
    @R.function
    def halve(x: R.Tensor((3,), "float32"), steps: R.Tensor((), "int32")):
        largest = R.max(x)
        if largest < 1:
            result = (x / largest, steps)
        else:
            result = Loops.halve(x / 2, steps + 1)
        return result

    @R.function
    def grow(x: R.Tensor(("n",), "float32")) -> R.Tensor(ndim=1, dtype="float32"):
        n = T.int64()
        if n < 10:
            result = Loops.grow(R.concat([x, -x]))
        else:
            result = x
        return result

    @R.function
    def main(x: R.Tensor((3,), "float32")):
        return Loops.grow(x) * 2


def test_a_last_call_of_itself_is_a_loop(target):
    assert_round_trips(Loops)
    vm = machine(Loops, target)
    for first, steps in [(0.5, 0), (2.0**40, 41)]:
        x = np.float32([first, first / 4, 0])
        result = run(vm, x, np.array(0, "int32"), name="halve", target=target)
        assert_close(result, (x / first, np.int32(steps)))
    x = floats(3)
    assert_close(run(vm, x, target=target), np.concatenate([x, -x, -x, x]) * 2)
    assert_close(run(vm, x[:1], name="grow", target=target)[-4:], x[0] * np.float32([1, -1, -1, 1]))


def countdown(opening="pass", ending="Module.main(n - 1)"):
    return from_source(f"""
@I.ir_module
class Module:
    @R.function(pure=False)
    def main(n: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
        {opening}
        if n > 0:
            R.print(n, (n, -n), format="{{{{{{}}}}}} {{}}")
            result = {ending}
        else:
            result = n
        return result
""")


def test_effects_in_a_loop(capsys):
    assert run(machine(countdown()), np.array(2, "int32")) == 0
    assert capsys.readouterr().out == "{2} (2, -2)\n{1} (1, -1)\n"
    assert run(machine(countdown(opening="R.print(n)")), np.array(1, "int32")) == 0
    assert capsys.readouterr().out == "1\n{1} (1, -1)\n0\n"
    assert run(machine(countdown(ending="R.add(Module.main(n - 1), n)")), np.int32(3)) == 6
    assert capsys.readouterr().out == "{3} (3, -3)\n{2} (2, -2)\n{1} (1, -1)\n"
    with pytest.raises(InvalidInputError, match="does not fit 1 values"):
        tvm.compile(countdown(ending='n; R.print(n, format="{} {}"); result = n'))


def test_last_calls_in_nested_branches():
    @I.ir_module
    class Euclid:
        @R.function
        def main(a: R.Tensor((), "int32"), b: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
            if a > b:
                result = Euclid.main(a - b, b)
            else:
                gap = b - a
                if a < 1:
                    inner = -b
                else:
                    if gap > 0:
                        last = Euclid.main(a, gap)
                    else:
                        last = a
                    inner = last
                result = inner
            return result

    vm = machine(Euclid)
    for a, b, expected in [(12, 18, 6), (35, 14, 7), (4, 4, 4), (0, 5, -5)]:
        assert run(vm, np.array(a, "int32"), np.array(b, "int32")) == expected


@pytest.mark.parametrize(
    ("template", "values", "text"),
    [
        ("{:>4}|", lambda n: [n], "   3|"),
        ("{} and {}", lambda n: [(n, -n)], "3 and -3"),
        ("", lambda n: [n, -n], "3 -3"),
        ("", lambda n: [n, (n, -n)], "3 (3, -3)"),
    ],
)
def test_formats_of_print(template, values, text, capsys):
    def write(bb, n):
        bb.emit(relax.op.print(*values(n), format=template))
        return n

    run(machine(module_of([tensor("n", [], "int32")], write)), np.array(3, "int32"))
    assert capsys.readouterr().out == text + "\n"


@I.ir_module
class Calls:
    @R.function(private=True)
    def difference(a: R.Tensor((3,), "float32"), b: R.Tensor((3,), "float32")):
        return a - b

    @R.function
    def closure(x: R.Tensor((3,), "float32"), y: R.Tensor((3,), "float32")):
        minus_y = R.make_closure(Calls.difference, (y,))
        return R.invoke_pure_closure(minus_y, (x,), sinfo_args=R.Tensor((3,), "float32"))

    @R.function
    def cast(x: R.Tensor(dtype="float32")):
        n, m = T.int64(), T.int64()
        matrix = R.match_cast(x, R.Tensor((n, m), "float32"))
        return R.emit_te(topi.sum, R.emit_te(topi.add, matrix, matrix), axis=1)

    @R.function
    def signs(x: R.Tensor((4,), "float32")):
        results = R.Tensor(ndim=1, dtype="float32"), R.Tensor(ndim=2, dtype="float32")
        above, below = R.call_pure_packed("test_calls.signs", x, sinfo_args=results)
        return above * 2, below


@pytest.mark.parametrize("pipeline", [[], [relax.get_pipeline("zero")]])
def test_closures_te_and_open_shapes(pipeline):
    mod = tvm.transform.Sequential(pipeline)(Calls)
    assert_round_trips(mod)
    assert ("libtvm.call_kernel" in mod.script()) == (not pipeline)
    vm, x = machine(mod), floats(2, 3)
    assert_close(run(vm, *x, name="closure"), x[0] - x[1])
    assert_close(run(vm, x, name="cast"), x.sum(1) * 2)
    with pytest.raises(InvalidInputError, match=r"must have shape \[x_0, x_1\]"):
        run(vm, x[0], name="cast")
    for x in np.float32([[1, -2, 3, 0], [5, 6, 7, 8]]):
        assert_close(run(vm, x, name="signs"), (x[x > 0] * 2, x[x < 0][None]))


def test_a_packed_function_must_return_what_is_declared():
    def calling(result):
        def write(bb, x):
            return relax.call_pure_packed("test_calls.signs", x, sinfo_args=result)

        return module_of([tensor("x", [2])], write)

    with pytest.raises(InvalidInputError, match="must return int32 of rank 1, but gave float32"):
        run(machine(calling(R.Tensor(ndim=1, dtype="int32"))), floats(2))
    with pytest.raises(InvalidInputError, match="must be a tensor, but is a tuple of 2"):
        run(machine(calling(R.Tensor())), floats(2))
    assert len(run(machine(calling(R.Object())), floats(2))) == 2


@pytest.mark.parametrize("declared", [R.Object, R.Tensor])
def test_a_match_cast_gives_a_packed_result_its_rank(declared):
    tvm.register_global_func("test_calls.positive", lambda x: x.numpy()[x.numpy() > 0], True)

    def write(bb, x):
        result = bb.emit(relax.op.call_packed("test_calls.positive", x, sinfo_args=declared))
        kept = bb.match_cast(result, relax.TensorStructInfo([size("n")], "float32"))
        return relax.If(kept > 1, kept * 2, kept)

    vm = machine(module_of([tensor("x", [3])], write))
    assert_close(run(vm, np.float32([0, 4, -1])), np.float32([8]))
    with pytest.raises(InvalidInputError, match="the condition has 2 elements, not 1"):
        run(vm, np.float32([0, 4, 1]))
