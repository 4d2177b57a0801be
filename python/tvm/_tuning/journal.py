"""What a run has done so far: it writes the records, and keeps the history for display."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from tvm._tuning.record import Record, Status, target_key
from tvm._tuning.record_file import RecordStore
from tvm._tuning.search import Search, Trial
from tvm._tuning.task import Config
from tvm.target import Target


class Moment(NamedTuple):
    #: Since the run began.
    seconds: float
    #: The model's time over the default's, as its kernels' times imply.
    ratio: float


class Journal:
    def __init__(self, store: RecordStore, target: Target, start: float) -> None:
        self.store, self.target, self.start = store, target, start
        self.target_key = target_key(target)
        #: It guards this and the searches.
        self.lock = threading.Condition()
        #: Called after each change, at a time when this thread is timing nothing.
        self.watcher: Callable[[], None] = lambda: None
        self.stages: list[list[Search]] = []
        self.activity = "Starting"
        #: Each candidate as if it were chosen, and each change of what is chosen.
        self.candidates: list[Moment] = []
        self.progress: list[Moment] = []
        #: In the current stage.
        self.confirmed: list[Record] = []
        #: The whole model's default time, and its measured ratio after each stage that it kept.
        self.model_seconds: float | None = None
        self.checks: list[Moment] = []
        #: Whose winners were withdrawn after a stage, and why.
        self.withdrawals: list[str] = []
        #: The last check covers so many stages, whose tasks may only be probes.
        self._checked_stages = 0
        self._is_last_stage = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    @property
    def searches(self) -> list[Search]:
        return [search for stage in self.stages for search in stage]

    @property
    def default_seconds(self) -> float:
        """The model's, or 0 if it is not known. Only the last stage's tasks add up to it."""
        if self.model_seconds or not self._is_last_stage:
            return self.model_seconds or 0
        return _default_seconds(self.stages[-1]) / math.prod(map(_ratio, self.stages[:-1]))

    @property
    def checked_ratio(self) -> float:
        return self.checks[-1].ratio if self.checks else 1

    @property
    def has_history(self) -> bool:
        return bool(self.progress and self.default_seconds)

    def ratio(self, changed: Search | None = None, to: float = 1) -> float:
        """As in a Moment. Each stage's default is the outcome of the one before."""
        unchecked = self.stages[self._checked_stages :]
        return self.checked_ratio * math.prod(_ratio(each, changed, to) for each in unchecked)

    def begin_stage(self, searches: list[Search], is_last: bool) -> None:
        self.stages.append(searches)
        self.confirmed, self._is_last_stage = [], is_last
        self.begin("Searching")

    def note_check(self, ratio: float) -> None:
        """`ratio` is the model's time over what it was at the last check."""
        self.checks.append(Moment(self.elapsed, self.checked_ratio * ratio))
        self._checked_stages = len(self.stages)
        self.note_progress()

    def begin(self, activity: str) -> None:
        with self.lock:
            self.activity = activity
            self.watcher()

    def note_progress(self) -> None:
        with self.lock:
            self.progress.append(Moment(self.elapsed, self.ratio()))
            self.watcher()

    def note(self, search: Search, trial: Trial, status: Status) -> None:
        assert search.default_seconds is not None
        times = trial.ratio * search.default_seconds, search.default_seconds
        record = Record(
            search.task.key, self.target_key, trial.config, status, search.task.name, *times
        )
        with self.lock:
            self.store.append([record])
            search.note(trial)
            if status == "confirmed":
                search.best, search.trials_at_last_gain = trial, search.trials
                self.confirmed.append(record)
                self.note_progress()
            elif status == "measured" and trial is not search.default:
                self.candidates.append(Moment(self.elapsed, self.ratio(search, trial.ratio)))
            self.watcher()

    def note_failure(self, search: Search, config: Config, error: str, status: Status) -> None:
        record = Record(
            search.task.key, self.target_key, config, status, search.task.name, error=error
        )
        with self.lock:
            self.store.append([record])
            search.forget(config)
            search.failures += 1
            self.watcher()


def _ratio(stage: list[Search], changed: Search | None = None, to: float = 1) -> float:
    times = (_default_seconds([x]) * (to if x is changed else x.best.ratio) for x in stage)
    return sum(times) / total if (total := _default_seconds(stage)) else 1


def _default_seconds(searches: list[Search]) -> float:
    return sum(each.task.launches * (each.default_seconds or 0) for each in searches)
