"""Objects that watch the passes of a `PassContext`, and may skip them."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tvm.error import InvalidInputError

if TYPE_CHECKING:
    from tvm.ir import IRModule
    from tvm.transform import PassInfo

__all__ = [
    "PassInstrument",
    "PassPrintingInstrument",
    "PassTimingInstrument",
    "PrintAfterAll",
    "PrintBeforeAll",
    "pass_instrument",
]


class PassInstrument:
    """A subclass overrides the events that it cares for."""

    def enter_pass_ctx(self) -> None:
        """The context's `with` block begins."""

    def exit_pass_ctx(self) -> None:
        """It ends."""

    def should_run(self, mod: IRModule, info: PassInfo) -> bool:
        """A pass that is not required runs only if every instrument agrees."""
        return True

    def run_before_pass(self, mod: IRModule, info: PassInfo) -> None:
        """A pass is about to take this module."""

    def run_after_pass(self, mod: IRModule, info: PassInfo) -> None:
        """A pass has given this module."""


def pass_instrument(pi_cls: type | None = None) -> Any:
    """Makes a PassInstrument of a class that has some of its methods."""
    if pi_cls is None:
        return pass_instrument
    if not isinstance(pi_cls, type):
        raise InvalidInputError(f"pass_instrument decorates a class, not {pi_cls!r}")
    made = type(pi_cls.__name__, (pi_cls, PassInstrument), {})
    functools.update_wrapper(made, pi_cls, updated=())
    return made


class PassPrintingInstrument(PassInstrument):
    """Prints the module around the passes of the given names."""

    def __init__(
        self, print_before_pass_names: Iterable[str], print_after_pass_names: Iterable[str]
    ) -> None:
        self._before, self._after = set(print_before_pass_names), set(print_after_pass_names)

    def run_before_pass(self, mod: IRModule, info: PassInfo) -> None:
        if info.name in self._before:
            _show("Before", mod, info)

    def run_after_pass(self, mod: IRModule, info: PassInfo) -> None:
        if info.name in self._after:
            _show("After", mod, info)


class PrintBeforeAll(PassInstrument):
    """Prints the module before each pass."""

    def run_before_pass(self, mod: IRModule, info: PassInfo) -> None:
        _show("Before", mod, info)


class PrintAfterAll(PassInstrument):
    """Prints the module after each pass."""

    def run_after_pass(self, mod: IRModule, info: PassInfo) -> None:
        _show("After", mod, info)


def _show(moment: str, mod: IRModule, info: PassInfo) -> None:
    print(f"{moment} {info.name}:\n{mod.script()}")


@dataclass
class _Timing:
    info: PassInfo
    depth: int
    start: float = field(default_factory=time.perf_counter)
    seconds: float | None = None


_timer: ContextVar[PassTimingInstrument | None] = ContextVar("pass_timer", default=None)


class PassTimingInstrument(PassInstrument):
    """Measures each pass."""

    def __init__(self) -> None:
        self._timings: list[_Timing] = []
        self._running: list[_Timing] = []

    def enter_pass_ctx(self) -> None:
        self._timings, self._running = [], []
        _timer.set(self)

    def run_before_pass(self, mod: IRModule, info: PassInfo) -> None:
        self._running.append(_Timing(info, len(self._running)))
        self._timings.append(self._running[-1])

    def run_after_pass(self, mod: IRModule, info: PassInfo) -> None:
        while self._running:  # A pass that raised is still among them.
            timing = self._running.pop()
            if timing.info is info:
                timing.seconds = time.perf_counter() - timing.start
                return

    @staticmethod
    def render() -> str:
        """A line for each pass that the last timer entered has seen, indented as they nest."""
        timer = _timer.get()
        return "".join(
            f"{'  ' * each.depth}{each.info.name}: {each.seconds * 1e6:.0f}us\n"
            for each in (timer._timings if timer else ())
            if each.seconds is not None
        )
