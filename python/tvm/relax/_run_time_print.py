"""The packed function behind `relax.op.print`. It needs only the runtime."""

from tvm._runtime import Tensor
from tvm.runtime._registry import register_global_func

PRINT = "relax.run.print"


@register_global_func(PRINT, override=True)
def _print(template: str, *tensors: Tensor) -> None:
    texts = [str(each.numpy()) for each in tensors]
    print(template.format(*texts) if template else " ".join(texts))
