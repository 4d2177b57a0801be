"""Compiles modules. The compiler itself is loaded by the first compile."""

from tvm.driver._compile import build, compile

__all__ = ["build", "compile"]
