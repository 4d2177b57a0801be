import threading

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError, UnsupportedError
from tvm.instrument import PassTimingInstrument, PrintAfterAll, PrintBeforeAll, pass_instrument
from tvm.tir.transform import Filter, prim_func_pass
from tvm.transform import PassContext, PrintIR, Sequential, module_pass


def adding(amount):
    x = te.placeholder((4,), name="x")
    return te.create_prim_func([x, te.compute((4,), lambda i: x[i] + amount, name="y")])


@pytest.fixture
def mod():
    return tvm.IRModule({"main": adding(1.0)})


def added_by(executable):
    y = np.zeros(4, "float32")
    executable(np.zeros(4, "float32"), y)
    return y[0]


def inserting(name, opt_level=0, **options):
    @module_pass(opt_level=opt_level, name=name, **options)
    def insert(mod, context):
        mod[name] = adding(2.0)
        return mod

    return insert


@pass_instrument
class Recorder:
    def __init__(self, skipped=()):
        self.events, self.skipped = [], skipped

    def enter_pass_ctx(self):
        self.events.append("enter")

    def exit_pass_ctx(self):
        self.events.append("exit")

    def should_run(self, mod, info):
        return info.name not in self.skipped

    def run_before_pass(self, mod, info):
        self.events.append(f"{info.name} takes {len(mod.functions)}")

    def run_after_pass(self, mod, info):
        self.events.append(f"{info.name} gives {len(mod.functions)}")


def test_a_pass_leaves_its_input_alone(mod):
    assert list(inserting("a")(mod).functions) == ["a", "main"]
    assert list(mod.functions) == ["main"]


def test_the_context_chooses_among_a_sequence(mod):
    passes = Sequential([inserting("a", 1), inserting("b", 3), inserting("c", 3), inserting("d")])
    assert list(passes(mod).functions) == ["a", "d", "main"]
    with PassContext(opt_level=0, required_pass=["c", "d"], disabled_pass=["d"]):
        assert list(passes(mod).functions) == ["c", "main"]
        assert "b" in inserting("b", 3)(mod)


def test_contexts_nest_and_belong_to_a_thread():
    levels = []
    with PassContext(opt_level=3):
        with PassContext(opt_level=1):
            levels.append(PassContext.current().opt_level)
        levels.append(PassContext.current().opt_level)
        other = threading.Thread(target=lambda: levels.append(PassContext.current().opt_level))
        other.start()
        other.join()
    assert levels == [1, 3, 2]


def test_instruments_watch_and_skip(mod):
    recorder, later = Recorder(skipped=["b", "c"]), Recorder()
    with PassContext(instruments=[recorder], required_pass=["c"]) as context:
        Sequential(map(inserting, "abc"), name="all")(mod)
        context.override_instruments([later])
    steps = ["all takes 1", "a takes 1", "a gives 2", "c takes 2", "c gives 3", "all gives 3"]
    assert recorder.events == ["enter", *steps, "exit"]
    assert later.events == ["enter", "exit"]


def test_an_instrument_that_cannot_enter_undoes_the_others():
    @pass_instrument
    class Failing:
        def enter_pass_ctx(self):
            raise KeyError("no")

    recorder = Recorder()
    with pytest.raises(KeyError), PassContext(opt_level=0, instruments=[recorder, Failing()]):
        pass
    assert recorder.events == ["enter", "exit"]
    assert PassContext.current().opt_level == 2


def test_timing_and_printing(mod, capsys):
    with PassContext(instruments=[PassTimingInstrument(), PrintBeforeAll(), PrintAfterAll()]):
        Sequential([inserting("a"), PrintIR("here")], name="all")(mod)
        lines = PassTimingInstrument.render().splitlines()
    assert [line.partition(":")[0] for line in lines] == ["all", "  a", "  PrintIR"]
    printed = capsys.readouterr().out
    assert all(
        each in printed for each in ("Before a:", "After all:", "PrintIR(here)", "prim_func")
    )


@prim_func_pass(opt_level=0)
class Replace:
    """Makes every function add another amount."""

    def __init__(self, amount):
        self.amount = amount

    def transform_function(self, func, mod, context):
        return adding(self.amount)


def test_a_class_of_passes(mod):
    replace = Replace(5.0)
    assert isinstance(replace, tvm.tir.transform.PrimFuncPass) and isinstance(replace, Replace)
    assert (replace.info.name, replace.amount) == ("Replace", 5.0)
    assert added_by(tvm.compile(replace(mod))) == 5
    assert not Filter(lambda func: False)(mod).functions


def test_compile_runs_the_passes_that_it_is_given(mod):
    assert added_by(tvm.compile(mod, tir_pipeline=Replace(2.0))) == 2
    assert added_by(tvm.compile(mod, relax_pipeline=Replace(3.0), tir_pipeline=None)) == 3
    assert added_by(tvm.build(mod, "llvm", Replace(4.0))) == 4
    with PassContext(config={"tir.add_lower_pass": [(2, Replace(6.0)), (1, Replace(7.0))]}):
        assert added_by(tvm.compile(mod)) == 6


def test_a_pipeline_sees_the_target(mod):
    seen = []
    tvm.compile(mod, "c", tir_pipeline=lambda x: seen.append(tvm.target.Target.current()) or x)
    assert seen == [tvm.target.Target("c")]


def test_lower_passes_are_refused_for_a_graph():
    from onnx.parser import parse_model

    text = '<ir_version: 8, opset_import: ["" : 17]> m (float[2] x) => (float[2] y) { y = Neg(x) }'
    graph = tvm.relax.frontend.onnx.from_onnx(parse_model(text))
    with PassContext(config={"tir.add_lower_pass": [(1, Replace(1.0))]}):
        with pytest.raises(UnsupportedError, match="tir.add_lower_pass cannot reach"):
            tvm.compile(graph)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda mod: PassContext(config={"tir.speed": 1}), "no option 'tir.speed'"),
        (lambda mod: PassContext(disabled_pass="FuseOps"), "disabled_pass must be a list of str"),
        (lambda mod: PassContext(instruments=[Recorder]), "list of PassInstrument"),
        (lambda mod: module_pass(print), "integer opt_level"),
        (lambda mod: module_pass(lambda m, c: None, 0)(mod), "must return an IRModule"),
        (lambda mod: prim_func_pass(lambda *_: 1, 0)(mod), "must return a PrimFunc"),
        (lambda mod: module_pass(dict, 0), "needs a method transform_module"),
        (lambda mod: Sequential([Replace]), "Call a pass's class"),
        (lambda mod: Sequential([inserting("a", required=["tir.B"])])(mod), "requires tir.B"),
        (lambda mod: inserting("a")(mod["main"]), "takes an IRModule"),
        (lambda mod: tvm.compile(mod, tir_pipeline="fast"), "tir_pipeline is 'fast'"),
    ],
)
def test_mistakes(mod, mistake, message):
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        mistake(mod)


def test_simplify():
    x = te.placeholder((4,), name="x")
    y = te.compute((4,), lambda i: te.if_then_else(i < 4, x[(i * 2 + 1) // 2], 7.0), name="y")
    mod = tvm.tir.transform.Simplify()(tvm.IRModule({"main": te.create_prim_func([x, y])}))
    assert "y[v_i] = x[v_i]" in mod.script()


def test_default_gpu_schedule(mod):
    built = tvm.support.libinfo()
    with tvm.target.Target("nvidia/nvidia-h100"):
        if all(built[f"USE_{kind}"] == "OFF" for kind in ("CUDA", "OPENCL", "ROCM", "VULKAN")):
            with pytest.raises(UnsupportedError, match="cannot compile for cuda"):
                tvm.tir.transform.DefaultGPUSchedule()(mod)
        else:
            assert "threadIdx.x" in tvm.tir.transform.DefaultGPUSchedule()(mod).script()
    with pytest.raises(InvalidInputError, match="no current target"):
        tvm.tir.transform.DefaultGPUSchedule()(mod)
