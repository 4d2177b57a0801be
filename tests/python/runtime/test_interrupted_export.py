"""Exports that are killed or run out of room. Each is a forked child, so that there can be many."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import fresh_process
import numpy as np
import pytest

from tvm import runtime
from tvm.error import DeviceError

COUNTS = [20, pytest.param(500, marks=pytest.mark.large)]
OLD = b"the previous file"

#: Stands in for a file system with no nameless files, or with no hard links.
LIMITED_FILE_SYSTEM = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

#ifdef NO_LINKS
int linkat(int from, const char* old, int to, const char* new, int flags) {
  return errno = EPERM, -1;
}
#else
int open(const char* path, int flags, ...) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return errno = EOPNOTSUPP, -1;
  va_list rest;
  va_start(rest, flags);
  return openat(AT_FDCWD, path, flags, flags & O_CREAT ? va_arg(rest, int) : 0);
}
#endif
"""


def has_nameless_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        return False
    return True


def writers(libraries):
    """Functions that write to a path, each with the bytes that it should leave there."""
    library = Path(libraries, "two_layers.so")
    params = {f"layer{index}": np.full(4096, index, "float32") for index in range(16)}
    return [
        (runtime.load_module(library).export_library, library.read_bytes()),
        (
            lambda path: runtime.save_param_dict_to_file(params, path),
            runtime.save_param_dict(params),
        ),
    ]


def trials(libraries, folder, count):
    """Yields a seeded generator, a writer, its bytes, and a path that holds the old file."""
    path, choices = Path(folder, "exported"), writers(libraries)
    for seed in range(count):
        path.unlink(missing_ok=True)
        path.write_bytes(OLD)
        yield random.Random(seed), *choices[seed % len(choices)], path


def fork(action, *arguments):
    if child := os.fork():
        return child
    try:
        action(*arguments)
        os._exit(0)
    finally:
        os._exit(1)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def litter_beside(path):
    return [each for each in path.parent.iterdir() if each != path]


def fill_the_disk(write, path, room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    with pytest.raises(DeviceError, match="exported: File too large"):
        write(path)


def export_to_a_full_disk(libraries, folder, count):
    for rng, write, new, path in trials(libraries, folder, count):
        room = rng.choice([0, len(new) - 1, *rng.sample(range(len(new)), 6)])
        assert status_of(fork(fill_the_disk, write, path, room)) == 0, room
        assert path.read_bytes() == OLD and not litter_beside(path), room
        path.chmod(0o640)
        write(path)
        assert path.read_bytes() == new and not litter_beside(path)
        assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("count", COUNTS)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(libraries, tmp_path, count):
    fresh_process.call(export_to_a_full_disk, libraries, str(tmp_path), count)


@pytest.mark.parametrize("limit", ["NO_NAMELESS_FILES", "NO_LINKS"])
def test_limited_file_systems_do_as_well(libraries, tmp_path, tmp_path_factory, limit):
    mock = str(tmp_path_factory.mktemp("mock") / "mock.so")
    command = ["cc", "-shared", "-fPIC", f"-D{limit}", "-o", mock, "-xc", "-"]
    subprocess.run(command, input=LIMITED_FILE_SYSTEM, text=True, check=True)
    fresh_process.call(export_to_a_full_disk, libraries, str(tmp_path), 4, LD_PRELOAD=mock)


def die_at_byte(write, path, position):
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (position, position))
    write(path)


def kill_exports_at_bytes(libraries, folder, count):
    for rng, write, new, path in trials(libraries, folder, count):
        position = rng.randrange(len(new))
        assert status_of(fork(die_at_byte, write, path, position)) == -signal.SIGXFSZ, position
        assert path.read_bytes() == OLD, position
        assert not (has_nameless_files(folder) and litter_beside(path)), position


@pytest.mark.parametrize("count", COUNTS)
def test_death_at_any_byte_leaves_the_old_file_and_nothing_else(libraries, tmp_path, count):
    fresh_process.call(kill_exports_at_bytes, libraries, str(tmp_path), count)


def export_for_ever(write, path, started):
    signal.alarm(60)  # In case the parent fails before it kills.
    os.write(started, b".")
    while True:
        write(path)


def kill_exports_at_moments(libraries, folder, count):
    has_started, started = os.pipe()
    for rng, write, new, path in trials(libraries, folder, count):
        before = time.perf_counter()
        write(path)
        seconds = time.perf_counter() - before
        path.write_bytes(OLD)
        child = fork(export_for_ever, write, path, started)
        os.read(has_started, 1)
        time.sleep(rng.uniform(0, 3 * seconds))
        os.kill(child, signal.SIGKILL)
        assert status_of(child) == -signal.SIGKILL
        assert path.read_bytes() in (OLD, new)
        for stray in litter_beside(path):
            assert stray.read_bytes() == new or not has_nameless_files(folder)
            stray.unlink()


@pytest.mark.parametrize("count", COUNTS)
def test_a_kill_at_any_moment_leaves_the_old_file_or_the_new(libraries, tmp_path, count):
    fresh_process.call(kill_exports_at_moments, libraries, str(tmp_path), count)
