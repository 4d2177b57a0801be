"""Shows what a compile is doing, on standard error."""

import contextlib
import sys
from collections.abc import Iterator

from tvm.driver._compile import Progress


@contextlib.contextmanager
def show_progress() -> Iterator[Progress]:
    """A live line on a terminal, and elsewhere a line for each stage."""
    if not sys.stderr.isatty():
        yield _LinePerStage()
        return

    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as display:
        task = display.add_task("", total=None)

        def update(stage: str, share: float | None) -> None:
            display.update(task, description=stage if share is None else f"{stage} {share:.0%}")

        yield update


class _LinePerStage:
    def __init__(self) -> None:
        self._stage = ""

    def __call__(self, stage: str, share: float | None) -> None:
        if stage != self._stage:
            print(stage, file=sys.stderr, flush=True)
        self._stage = stage
