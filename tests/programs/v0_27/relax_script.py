"""A graph in TVMScript that calls a kernel, after a pass of our own and the usual pipeline."""

import numpy as np

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Model:
    @T.prim_func(private=True, s_tir=True)
    def cube(
        x: T.Buffer((T.int64(3), T.int64(4)), "float32"),
        y: T.Buffer((T.int64(3), T.int64(4)), "float32"),
    ):
        for i, j in T.grid(3, 4):
            with T.sblock("y"):
                vi, vj = T.axis.remap("SS", [i, j])
                y[vi, vj] = x[vi, vj] * x[vi, vj] * x[vi, vj]

    @R.function
    def main(x: R.Tensor((3, 5), "float32"), w: R.Tensor((4, 5), "float32")):
        cls = Model
        with R.dataflow():
            product = R.matmul(x, R.permute_dims(w))
            gated = R.nn.relu(product)
            y = R.call_tir(cls.cube, (gated,), out_ty=R.Tensor((3, 4), "float32"))
            R.output(y)
        return y

    @R.function
    def either(flag: R.Tensor((), "bool"), x: R.Tensor(("n", 5), "float32")):
        if flag:
            y = R.add(x, x)
        else:
            y = R.negative(x)
        return y


@relax.expr_functor.mutator
class ReluToTanh(relax.PyExprMutator):
    def visit_call_(self, call):
        if call.op == tvm.ir.Op.get("relax.nn.relu"):
            return relax.op.tanh(self.visit_expr(call.args[0]))
        return super().visit_call_(call)


@tvm.transform.module_pass(opt_level=0)
def replace_relu(mod, ctx):
    mutator = ReluToTanh(mod)
    main = mutator.visit_expr(mod["main"])
    mutator.builder_.update_func(mod.get_global_var("main"), main)
    return mutator.builder_.get()


def run(target, dev):
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((3, 5), "float32"), rng.standard_normal((4, 5), "float32")
    on_device = tvm.runtime.tensor(x, dev)

    vm = relax.VirtualMachine(tvm.compile(Model, target), dev)
    yield "plain", vm["main"](on_device, tvm.runtime.tensor(w, dev)), np.maximum(x @ w.T, 0) ** 3
    for flag, expected in [(True, 2 * x), (False, -x)]:
        yield f"if {flag}", vm["either"](tvm.runtime.tensor(np.array(flag)), on_device), expected

    steps = [replace_relu, relax.transform.BindParams("main", {"w": w}), relax.get_pipeline("zero")]
    vm = relax.VirtualMachine(relax.build(tvm.transform.Sequential(steps)(Model), target), dev)
    yield "rewritten", vm["main"](on_device), np.tanh(x @ w.T) ** 3
