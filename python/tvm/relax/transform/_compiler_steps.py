"""Steps that Apache TVM's pipelines spell out, and that `tvm.compile` always takes by itself.

They work on the graph, after Relax, so here each leaves the module as it is.
"""

from collections.abc import Callable

from tvm.transform import ModulePass, Pass, PassInfo

NAMES = """AttachGlobalSymbol CallTIRRewrite ComputePrimValue FuseTransposeMatmul KillAfterLastUse
    LambdaLift LowerAllocTensor LowerRuntimeBuiltin RemovePurityChecking RewriteCUDAGraph
    RewriteDataflowReshape StaticPlanBlockMemory VMBuiltinLower VMShapeLower""".split()


def step(name: str) -> Callable[[], Pass]:
    return lambda: ModulePass(PassInfo(0, name), lambda mod, context: mod)
