"""Modules and nodes: comparing, saving, walking and rewriting them."""

import copy
import pickle

import numpy as np
import pytest
from relax_harness import assert_close, floats, machine, module_of, run, size, tensor

import tvm
from tvm import ir, relax
from tvm.error import InvalidInputError
from tvm.relax import op


def example(names="xn", axis=0, weight=1.0, swapped=False):
    n, m = size(names[1]), size("m")

    def write(bb, x, y):
        with bb.dataflow():
            total = bb.emit_output(op.sum(op.nn.relu(y if swapped else x) * weight, axis))
        filled = bb.emit(op.ones([n * m + (m if swapped is None else n)], "float32"))
        return relax.If(op.max(x) > 0, op.nn.relu(total), op.concat([total, filled]))

    return module_of([tensor(names[0], [n, m]), tensor("y", [n, m])], write)


def test_equality_ignores_names_and_nothing_else():
    ir.assert_structural_equal(example(), example("ab"))
    assert ir.structural_hash(example()) == ir.structural_hash(example("ab"))
    for other in (
        example(axis=1),
        example(weight=2.0),
        example(swapped=True),
        example(swapped=None),
    ):
        assert not ir.structural_equal(example(), other)
    x, y = tensor("x", [2]), tensor("x", [2])
    assert ir.structural_equal(x + x, x + x) and not ir.structural_equal(x + x, y + y)
    assert ir.structural_equal(x + x, y + y, map_free_vars=True)
    assert relax.TensorStructInfo([size("n")]) != relax.TensorStructInfo([size("n")])


def test_saving_and_pickling():
    mod = example().with_attr("origin", "test")
    for restored in (ir.load_json(ir.save_json(mod)), pickle.loads(pickle.dumps(mod))):
        ir.assert_structural_equal(restored, mod)
        assert restored.attrs["origin"] == "test"
    x = floats(2, 3, low=0.1)
    assert_close(run(machine(restored), x, x), x.sum(0))


def test_modules():
    mod = example()
    ((name, function),) = mod.functions_items()
    assert name.name_hint == "main" and mod[name] is mod["main"] is function
    assert mod.get_global_vars() == [mod.get_global_var("main")]
    assert name.struct_info.ret == function.ret_struct_info
    for other in (mod.clone(), copy.deepcopy(mod)):
        other.update_func(relax.GlobalVar("second"), function.with_attr("flag", 1))
        del other["main"]
        assert list(other.functions) == ["second"] and other["second"].attrs["flag"] == 1
    assert list(mod.functions) == ["main"] and "flag" not in function.attrs
    with pytest.raises(AttributeError, match="cannot be changed"):
        function.params = ()


def test_constants():
    array = floats(2)
    constant, original = relax.const(array), array.copy()
    array[:] = 0
    assert_close(constant.data.numpy(), original)
    dtypes = [relax.const(x).struct_info.dtype for x in (1, 1.0, True, [1, 2], np.float64(1))]
    assert dtypes == ["int32", "float32", "bool", "int32", "float64"]
    assert relax.const(1.5, "bfloat16").data.numpy() == 1.5
    with pytest.raises(InvalidInputError, match="int32 cannot hold"):
        relax.const(2**40)


def test_a_visitor_sees_each_call_in_its_order():
    @relax.expr_functor.visitor
    class Calls(relax.PyExprVisitor):
        names = []

        def visit_call_(self, call):
            self.names.append(call.op.name.removeprefix("relax."))

    Calls().visit_expr(example()["main"])
    assert Calls.names == "nn.relu multiply sum ones max greater nn.relu concat".split()


def test_a_mutator_rewrites_calls_and_keeps_what_it_leaves_alone():
    @relax.expr_functor.mutator
    class Widen(relax.PyExprMutator):
        def visit_call_(self, call):
            call = self.visit_expr_post_order(call)
            if call.op != ir.Op.get("relax.nn.relu"):
                return call
            return op.abs(op.concat([call.args[0], call.args[0] + 1], -1))

    mod = example()
    assert relax.PyExprMutator().visit_expr(mod["main"]) is mod["main"]
    rewriter = Widen(mod)
    rewriter.builder_.update_func(mod.get_global_var("main"), rewriter.visit_expr(mod["main"]))
    ir.assert_structural_equal(mod, example())

    def widened(x):
        return abs(np.concatenate([x, x + 1], -1))

    x = floats(2, 3, high=9)
    assert_close(run(machine(rewriter.builder_.get()), x, x), widened(widened(x).sum(0)))


def test_binding_parameters_and_sizes():
    y, function = floats(2, 3), example(swapped=True)["main"]
    assert function.bind_symbolic_vars({"m": 3}).params[0].struct_info.shape[1] == 3
    bound = function.bind_params({"y": y})
    assert [each.struct_info for each in bound.params] == [relax.TensorStructInfo([2, 3])]
    assert_close(run(machine(tvm.IRModule({"main": bound})), abs(y)), np.maximum(y, 0).sum(0))
    with pytest.raises(InvalidInputError, match='no single parameter "z". It has "x", "y"'):
        function.bind_params({"z": y})
    with pytest.raises(InvalidInputError, match="does not match"):
        function.bind_params({"y": y[0]})
