"""The last word on a model's winners: kernels that win apart may still lose together."""

from __future__ import annotations

import mmap
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from tvm._tuning import duel
from tvm._tuning.journal import Journal
from tvm._tuning.record import Record, choices, winners
from tvm._tuning.search import Search
from tvm._tuning.station import BaselineFailure, Station
from tvm._tuning.task import Argument, Choices, Config, Entry, Task, Workload
from tvm._tuning.worker import LONGEST_CALL, Failure, OutOfTime

_COMPARING_SECONDS = 2.0
#: Starting a worker, and loading two models.
_LOADING_SECONDS = 1.0
#: Less than this is noise, for which nothing is withdrawn.
_SLOWER = 1.005


class _Model(Task):
    """Its libraries are built in the tuner's process, to which the weights are mapped."""

    name = key = "the whole model"
    slack = 25

    def __init__(self, workload: Workload) -> None:
        self.target, self.default, self._arguments = workload.target, {}, workload.arguments()

    def sample(self, rng: Random) -> None:
        return None

    def build(self, config: Config, path: Path) -> Entry:
        raise NotImplementedError

    def arguments(self) -> list[Argument]:
        return self._arguments


class _Built(NamedTuple):
    config: Config
    content: mmap.mmap
    entry: Entry


class WholeCheck:
    def __init__(self, workload: Workload, journal: Journal) -> None:
        self._workload, self._journal = workload, journal
        self._search = Search(_Model(workload), Random())
        start = time.monotonic()
        self._default = self._kept = self._build({})
        self._build_seconds = time.monotonic() - start

    def time_default(self, station: Station, deadline: float) -> bool:
        """Whether the model runs, and so can be checked."""
        station.receive(self._search, *self._default)
        try:
            seconds = station.measure(
                "time", self._search, {}, limit=LONGEST_CALL, deadline=deadline
            )
        except (BaselineFailure, Failure) as failure:
            warnings.warn(f"the model will not be checked as a whole: {failure}", stacklevel=2)
            return False
        finally:
            station.tidy(self._search)
        self._journal.model_seconds = self._search.default_seconds = seconds
        return True

    @property
    def seconds_needed(self) -> float:
        call = self._search.default_seconds or 0
        comparing = max(3 * duel.FEWEST_ROUNDS * call, min(_COMPARING_SECONDS, 400 * call))
        return 1.5 * self._build_seconds + _LOADING_SECONDS + comparing

    def run(self, station: Station, deadline: float, is_last: bool) -> None:
        """A stage's winners must beat the model that the stages before it left."""
        journal, search = self._journal, self._search
        known, keys = choices(journal.store.read(), journal.target), self._kernels()
        added = {key: config for key, config in known.items() if key in keys}
        if not added:
            return
        journal.begin("Checking the whole model")
        tuned = self._build(known if is_last else self._kept.config | added)
        for each in (self._default, self._kept, tuned):
            station.receive(search, *each)
        seconds = min(_COMPARING_SECONDS, (deadline - time.monotonic()) / 2)
        limit = 10 * (station.settings.run_timeout + self.seconds_needed)
        try:
            arguments = self._kept.config, station.library(search, tuned.config, deadline), seconds
            ratio = station.measure("compare", search, *arguments, limit=limit, deadline=deadline)
        except (BaselineFailure, OutOfTime) as failure:
            cause = str(failure) or "the time ran out"
            warnings.warn(f"the model was not checked as a whole: {cause}", stacklevel=2)
        except Failure as failure:
            self._withdraw(self._ever_confirmed(), str(failure))
        else:
            if ratio > _SLOWER:
                blamed = journal.confirmed or self._ever_confirmed()
                self._withdraw(blamed, f"it took {ratio:.3f} times as long with them")
            else:
                self._kept = tuned
                journal.note_check(ratio)
        finally:
            station.tidy(search)

    def _build(self, chosen: Choices) -> _Built:
        """The file is mapped and deleted, so that a run that is killed leaves nothing behind."""
        with tempfile.TemporaryDirectory() as folder:
            entry = self._workload.build(chosen, path := Path(folder, "model.so"))
            with path.open("rb") as file:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return _Built(dict(chosen), content, entry)

    def _kernels(self) -> set[str]:
        return {search.task.key for search in self._journal.stages[-1]}

    def _ever_confirmed(self) -> list[Record]:
        """Rejecting only a kernel's last winner would bring back the one before."""
        wanted = {(key, self._journal.target_key, "confirmed") for key in self._kernels()}
        return [x for x in self._journal.store.read() if (x.kernel, x.target, x.status) in wanted]

    def _withdraw(self, blamed: Sequence[Record], cause: str) -> None:
        journal, error = self._journal, f"in the whole model, {cause}"
        journal.store.append(each._replace(status="rejected", error=error) for each in blamed)
        left = winners(journal.store.read(), journal.target)
        for search in journal.stages[-1]:
            search.adopt(left.get(search.task.key))
        names = list({each.kernel: each.name for each in blamed}.values())
        tasks = names[0] if len(names) == 1 else f"{len(names)} tasks"
        journal.withdrawals.append(f"{tasks}: {error}")
        journal.note_progress()
