"""`relax.testing`."""

from tvm.compat._relax_testing import nn

__all__ = ["nn"]
