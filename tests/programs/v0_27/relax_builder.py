"""A graph from a BlockBuilder, under passes and instruments, run by the VM's stateful calls."""

import numpy as np

import tvm
from tvm import relax, te


def scaled(tensor):
    return te.compute(tensor.shape, lambda i, j: tensor[i, j] * 0.5, name="scaled")


def network(weight):
    x = relax.Var("x", relax.TensorType([tvm.tirx.Var("batch", "int64"), 8], "float32"))
    bias = relax.Var("bias", relax.TensorType([4], "float32"))
    builder = relax.BlockBuilder()
    with builder.function("main", [x, bias]):
        with builder.dataflow():
            hidden = builder.emit(relax.op.nn.relu(relax.op.matmul(x, relax.const(weight)) + bias))
            assert hidden.ty.ndim == 2
            halved = builder.emit_te(scaled, hidden)
            totals = builder.emit(relax.op.sum(hidden, axis=1))
            result = builder.emit_output(relax.Tuple([halved, relax.Tuple([totals, hidden])]))
        builder.emit_func_output(result)
    return builder.get()


@tvm.instrument.pass_instrument
class Names:
    def __init__(self):
        self.seen = []

    def run_after_pass(self, mod, info):
        self.seen.append(info.name)


def labelling(name, level):
    return tvm.transform.module_pass(lambda mod, ctx: mod.with_attr(name, 1), level, name)


def run(target, dev):
    rng = np.random.default_rng(0)
    x, weight, bias = (rng.standard_normal(shape, "float32") for shape in [(5, 8), (8, 4), 4])
    names = Names()
    passes = [labelling(name, level) for name, level in zip("abcd", (1, 3, 3, 1), strict=True)]
    with tvm.transform.PassContext(2, ["c"], ["d"], [names]):
        mod = tvm.transform.Sequential(passes, name="all")(network(weight))
    yield "passes", names.seen, ["a", "c", "all"]

    vm = relax.VirtualMachine(tvm.compile(mod, target), dev)
    hidden = np.maximum(x @ weight + bias, 0)
    inputs = tvm.runtime.tensor(x, dev), tvm.runtime.tensor(bias, dev)
    yield "called", vm["main"](*inputs)[0], hidden / 2
    vm.set_input("main", *inputs)
    vm.invoke_stateful("main")
    yield "stateful", vm.get_outputs("main")[1][0], hidden.sum(axis=1)
    vm.save_function("main", "saved", *inputs)
    yield "saved", vm["saved"]()[1][1], hidden
    yield "timed", len(vm.time_evaluator("saved", dev, number=1, repeat=3)().results), 3
