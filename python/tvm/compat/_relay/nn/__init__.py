"""Relay's layers. A weight that has no shape gets it from its layer's arguments."""

from tvm.compat._relay.nn.layers import *  # noqa: F403
from tvm.compat._relay.nn.windows import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
