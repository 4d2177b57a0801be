"""Patterns over Relax, and rewriting what matches them. docs/patterns.md describes it."""

from tvm.relax.dpl import context, pattern, rewrite
from tvm.relax.dpl.context import *  # noqa: F403
from tvm.relax.dpl.pattern import *  # noqa: F403
from tvm.relax.dpl.rewrite import *  # noqa: F403

__all__ = [*context.__all__, *pattern.__all__, *rewrite.__all__]
