import gc
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper
from small_models import TABLE, add_constant, compiled, lookup, main_of, make_model

import tvm
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx import from_onnx

IDS = np.array([4, 0], np.int64)
BIAS = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


@pytest.fixture
def main():
    return main_of(compiled(lookup))


def assert_right(outputs, ids=IDS, bias=BIAS):
    assert_array_equal(outputs[0].numpy(), TABLE[ids] + bias, strict=True)
    assert_array_equal(outputs[1].numpy(), -bias, strict=True)


def test_arguments_by_position_name_and_alias(main):
    assert_right(main(IDS, BIAS))
    assert_right(main(tvm.runtime.tensor(IDS), file=BIAS))
    assert_right(main(**{"file": BIAS, "token/ids": IDS}))
    assert_right(main(token_ids=IDS, file=BIAS))


def test_shapes_may_change_between_calls(main):
    for length in (3, 3, 0, 40_000, 1):
        ids, bias = np.arange(length) % 5, np.ones((length, 3), np.float32)
        assert_right(main(ids, bias), ids, bias)


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((IDS,), {}, 'main takes 2 inputs ("token/ids", "file"), but was given 1'),
        ((IDS, BIAS, BIAS), {}, "but was given 3"),
        ((), {"file": BIAS}, 'no value for "token/ids"'),
        ((IDS, BIAS), {"file": BIAS}, 'input "file" is given twice'),
        ((IDS, BIAS), {"table": TABLE}, 'no input "table". Its inputs are "token/ids", "file"'),
        ((IDS, 1.5), {}, 'input "file" must be a tensor'),
        (
            (IDS, BIAS.astype("float64")),
            {},
            'input "file" must have dtype float32, but has float64',
        ),
        ((IDS, BIAS.ravel()), {}, 'input "file" must have shape [n, 3], but has [6]'),
        ((IDS, BIAS[:, :2]), {}, "must have shape [n, 3], but has [2, 2]"),
        ((IDS, BIAS[:1]), {}, 'input "file" is 1, but dimension 0 of input "token/ids" is 2'),
        ((IDS + 1, BIAS), {}, 'Gather "embed"'),
        ((IDS - 6, BIAS), {}, "-6"),
    ],
)
def test_a_bad_call_is_refused_and_does_no_harm(main, args, kwargs, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        main(*args, **kwargs)
    assert_right(main(IDS, BIAS))


def test_bad_constructions_are_refused():
    with pytest.raises(InvalidInputError, match="cannot run on cuda:0"):
        tvm.relax.VirtualMachine(compiled(lookup), tvm.cuda())
    with pytest.raises(InvalidInputError, match=re.escape("a device such as tvm.cpu()")):
        tvm.relax.VirtualMachine(compiled(lookup), "cpu")
    with pytest.raises(InvalidInputError, match="but was given a IRModule"):
        tvm.relax.VirtualMachine(from_onnx(lookup()), tvm.cpu())
    with pytest.raises(AttributeError, match='It has "main"'):
        tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu())["forward"]


def test_any_layout_of_an_array_gives_the_right_answer():
    main = main_of(compiled(add_constant, (1, 2, 2, 2), 1))
    x = np.arange(8, dtype=np.float32).reshape(1, 2, 2, 2)
    layouts = {
        "channels last": x.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2),
        "strided": np.repeat(x, 2, axis=3)[..., ::2],
        "reversed": x[:, ::-1].copy()[:, ::-1],
        "unaligned": np.frombuffer(bytearray(1) + x.tobytes(), np.float32, offset=1),
        "read-only": np.frombuffer(x.tobytes(), np.float32),
    }
    for name, array in layouts.items():
        assert_array_equal(main(array.reshape(x.shape)).numpy(), x + 1, err_msg=name)


def test_outputs_outlive_later_calls_and_the_library():
    main = main_of(tvm.compile(from_onnx(add_constant([100_000], 1))))
    kept = {}
    for value in range(9):
        output = np.asarray(main(np.full(100_000, value, np.float32)))
        if value % 2:
            kept[value] = output
    del main
    gc.collect()
    for value, output in kept.items():
        assert (output == value + 1).all()


@pytest.mark.parametrize("release_input_first", [True, False])
def test_outputs_that_are_an_input_or_a_constant_are_copies(release_input_first):
    model = make_model([], {"x": ("float32", [2])}, ["x", "c"], c=np.float32([3, 4]))
    main = main_of(tvm.compile(from_onnx(model)))
    for _ in range(3):
        x = np.float32([1, 2])
        y, constant = map(np.asarray, main(x))
        assert not np.shares_memory(x, y)
        if release_input_first:
            del x
        assert (y.tolist(), constant.tolist()) == ([1, 2], [3, 4])
        constant[:] = 0
        del y


def test_memory_cfg():
    with pytest.raises(tvm.error.UnsupportedError, match="memory_cfg is 'naive'"):
        tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu(), "naive")


def test_profiling_needs_the_build_option(monkeypatch):
    if tvm.support.libinfo()["USE_PROFILER"] == "ON":
        monkeypatch.setattr(
            tvm.runtime.Module, "implements_function", lambda self, name: name != "__profile"
        )
    with pytest.raises(tvm.error.UnsupportedError, match="USE_PROFILER=ON"):
        tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu(), profile=True)
    with pytest.raises(tvm.error.UnsupportedError, match="USE_PROFILER=ON"):
        tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu()).profile("main", IDS, BIAS)


def test_timing():
    vm = tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu())
    result = vm.time_evaluator("main", tvm.cpu(), number=2, repeat=3)(IDS, file=BIAS)
    assert len(result.results) == 3
    launches = vm._time_launches("main", IDS, BIAS)
    assert any('Gather "embed"' in sources for _, sources, _ in launches)
    assert all(kernel and seconds > 0 for kernel, _, seconds in launches)


def test_stateful_calls():
    vm = tvm.relax.VirtualMachine(compiled(lookup), tvm.cpu())
    with pytest.raises(InvalidInputError, match="Call set_input first"):
        vm.invoke_stateful("main")
    ids, bias = tvm.runtime.tensor(IDS), BIAS.copy()
    vm.set_input("main", ids, file=bias)
    vm.save_function("main", "saved", IDS, bias)
    vm.save_function("main", "silent", IDS, bias, include_return=False)
    bias[:] = 0
    vm.invoke_stateful("main")
    assert_right(vm.get_outputs("main"))
    assert_right(vm["saved"]())
    assert vm["silent"]() is None
    assert vm.time_evaluator("saved", tvm.cpu())().mean > 0
    assert vm.module.time_evaluator("invoke_stateful", tvm.cpu())("main").mean > 0

    ids.copyfrom(IDS + 9)
    with pytest.raises(InvalidInputError, match="Gather"):
        vm.invoke_stateful("main")
    with pytest.raises(InvalidInputError, match="no outputs until"):
        vm.get_outputs("main")
    with pytest.raises(InvalidInputError, match='a function "main" already'):
        vm.save_function("main", "main", IDS, BIAS)


def test_names_that_stand_for_tuples_shapes_and_numbers():
    types = {
        "(relax item 0)": ("float32", [2]),
        "(relax item 1) (relax item 0) (relax shape)": ("int64", [2]),
        "(relax item 1) (relax item 1) (relax number)": ("int32", []),
        "(relax item 2) (relax empty tuple)": ("bool", [0]),
    }
    nodes = [helper.make_node("Identity", [f"x {part}"], [f"output {part}"]) for part in types]
    inputs = {f"x {part}": type_ for part, type_ in types.items()}
    model = make_model(nodes, inputs, [f"output {part}" for part in types])
    echo = main_of(tvm.compile(from_onnx(model)))
    array, (shape, number), empty = echo(x=(BIAS[0, :2], ([3, 4], 5), ()))
    assert (array.numpy().tolist(), shape, number, empty) == ([1, 2], (3, 4), 5, ())
    assert (type(shape), type(number)) == (tvm.runtime.ShapeTuple, int)
    for wrong, message in [
        (array, 'input "x" must be a tuple'),
        ((array, (shape,), ()), 'item 1 of input "x" must have 2 items'),
        ((array, ([0.5, 1], 5), ()), "must be a shape"),
        ((array, (shape, 0.5), ()), "must be a number of type int32"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            echo(wrong)
