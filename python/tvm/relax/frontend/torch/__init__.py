"""The PyTorch importer, and a back end for torch.compile."""

from tvm.relax.frontend.torch._dynamo import relax_dynamo
from tvm.relax.frontend.torch._fx import from_fx
from tvm.relax.frontend.torch._program import from_exported_program

__all__ = ["from_exported_program", "from_fx", "relax_dynamo"]
