"""Whole runs, in real worker processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from toy_tasks import Doubling, TwoStages, tuned

from tvm._tuning import record
from tvm._tuning.place import Here
from tvm._tuning.record_file import RecordFile
from tvm._tuning.rig import Candidate, Library, Rig
from tvm._tuning.task import Entry
from tvm.error import DeviceError


def chosen(journal):
    return record.choices(journal.store.read(), journal.target)


def test_bad_candidates_get_an_error_and_the_run_goes_on():
    errors = {
        "raise": "ValueError: no such tile",
        "abort": "Aborted",
        "crash": "Segmentation fault",
        "hang": "it took more than",
        "wrong": "has 3.0 at [0], where the default's has 2.0",
        "unwritten": "has nan at [255]",
    }
    faulty = [{"passes": 1, "fault": fault} for fault in errors]
    journal = tuned(Doubling([*faulty, {"passes": 2}, {"passes": 40}]), run_timeout=2)
    failed = {x.config["fault"]: x.error for x in journal.store.read() if x.status == "failed"}
    assert failed.keys() == errors.keys()
    assert all(errors[fault] in error for fault, error in failed.items()), failed
    assert chosen(journal) == {"doubling": {"passes": 2}}
    assert journal.searches[0].end == "exhausted"


def test_the_budget_ends_a_build_and_blames_nobody():
    task = Doubling([{"passes": 1, "fault": "slow build"}])
    journal = tuned(task, time_budget=2, build_timeout=1000)
    assert all(each.config == task.default for each in journal.store.read())


def test_limits_on_trials_and_a_default_that_fails():
    slower = [{"passes": passes} for passes in range(30, 60)]
    broken = Doubling(slower, key="broken")
    broken.default = {"passes": 1, "fault": "raise"}
    tasks = [Doubling(slower, key="rare"), Doubling(slower, key="common", launches=1000), broken]
    with pytest.warns(UserWarning, match="left out broken, whose default fails: ValueError"):
        journal = tuned(*tasks, trials=7, early_stopping=5)
    assert [(each.trials, each.end) for each in journal.searches[:2]] == [
        (2, ""),
        (5, "no more gain"),
    ]
    assert chosen(journal) == {}
    with pytest.raises(DeviceError, match="cannot tune broken, whose default fails"):
        tuned(broken)


def test_stages_and_the_whole_check():
    journal = tuned(TwoStages({"passes": 4}, {"passes": 1}))
    assert chosen(journal).keys() == {"first", "after {'passes': 1}"}
    first, second = (each.ratio for each in journal.checks)
    assert journal.ratio() == second < first < 1 and not journal.withdrawals

    # With nothing new to try, the same winners are checked in the same steps.
    again = tuned(TwoStages({"passes": 4}, {"passes": 1}), store=journal.store)
    assert again.checks[1].ratio < again.checks[0].ratio and len(chosen(again)) == 2


def test_a_probes_time_is_not_taken_for_the_models(tmp_path):
    workload = TwoStages()
    workload.is_checked_whole = False
    workload.tasks = lambda stage, choices: [] if stage else [Doubling([{"passes": 1}])]
    journal = tuned(workload, plot=tmp_path / "plot.svg")
    assert chosen(journal) and not journal.default_seconds and not list(tmp_path.iterdir())


def test_winners_that_make_the_model_wrong_are_withdrawn():
    journal = tuned(TwoStages({"passes": 1, "fault": "wrong"}))
    assert [each.task.key for each in journal.searches] == ["first", "after None"]
    assert ["output 0" in each for each in journal.withdrawals] == [True, True]
    assert chosen(journal) == {} and journal.ratio() == 1


def test_a_stage_must_beat_the_one_before_and_not_only_the_default():
    journal = tuned(TwoStages({"passes": 1}, {"passes": 4}))
    (withdrawal,) = journal.withdrawals
    assert withdrawal.startswith(f"{journal.searches[-1].task.name}: in the whole model, it took")
    assert chosen(journal).keys() == {"first"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_run_resumes(tmp_path, ending):
    code = """if True:
        import signal, sys
        from toy_tasks import Doubling, tuned
        from tvm._tuning.record_file import RecordFile
        signal.signal(signal.SIGINT, signal.default_int_handler)
        tuned(Doubling([{"passes": n} for n in range(30, 999)]), store=RecordFile(sys.argv[1]))
    """
    store, scratch = RecordFile(tmp_path / "records"), tmp_path / "scratch"
    scratch.mkdir()
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(scratch)}
    process = subprocess.Popen(
        [sys.executable, "-c", code, store.path], env=os.environ | environment
    )
    while len(store.read()) < 3 and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(ending)
    assert process.wait(60) == -ending
    before = store.read()
    assert {each.status for each in before} == {"measured"}

    task = Doubling([*(each.config for each in before), {"passes": 1}])
    assert tuned(task, store=store).searches[0].trials == 1
    assert store.read()[: len(before)] == before
    assert record.choices(store.read(), task.target) == {"doubling": {"passes": 1}}
    assert not list(scratch.iterdir())


def test_an_inherited_winner_that_no_longer_builds_is_rejected(tmp_path):
    task, store = Doubling([{"passes": 40}]), RecordFile(tmp_path / "records")
    stale = {"passes": 1, "fault": "raise"}
    store.append([record.Record(task.key, record.target_key(task.target), stale, "confirmed")])
    assert chosen(tuned(task, store=store)) == {}


def test_weights_are_timed_cold(tmp_path, monkeypatch):
    task, path = Doubling([]), Path(tmp_path, "library.so")
    task.footprint_bytes = 1 << 20
    task.build({"passes": 1}, path)
    events, load = [], Candidate._load

    def noting(self, path):
        function = load(self, path)
        return lambda *tensors: events.append(function) or function(*tensors)

    monkeypatch.setattr(Candidate, "_load", noting)
    monkeypatch.setattr("tvm._tuning.caches.sweeper", lambda size: lambda: events.append(size))
    candidate = Candidate(Rig(task, Here(task.target)), Library(path, Entry(constant_bytes=16), 0))
    candidate.seconds = 1e-6
    candidate.sample()
    # After the sweep, each call has its own copy of the library, and so of the weights.
    sweep = next(at for at, each in enumerate(events) if isinstance(each, int))
    assert len(events[sweep + 1 :]) == len(set(map(id, events[sweep + 1 :]))) == 8
