"""Relay's layers. A weight that has no shape gets it from its layer's arguments."""

from tvm.compat._relay.op.nn.convolution import *  # noqa: F403
from tvm.compat._relay.op.nn.layers import *  # noqa: F403
from tvm.compat._relay.op.nn.normalization import *  # noqa: F403
from tvm.compat._relay.op.nn.pooling import *  # noqa: F403
from tvm.compat._relay.op.nn.resampling import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
