"""Builds statements by running `T`'s functions as plain Python, as `te.extern` needs them."""

from tvm.script import tir
from tvm.tir._builder import Builder

__all__ = ["IRBuilder", "tir", "tirx"]

tirx = tir


class IRBuilder(Builder):
    """Inside `with IRBuilder() as ib:`, `T.serial` and the like write what `ib.get()` gives."""
