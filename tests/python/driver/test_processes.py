"""A model among threads, forks and affinity masks."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_models import compiled, main_of, matmul


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("processes") / "matmul.so"
    compiled(matmul).export_library(path)
    return path


def run_script(library, body, before_import="", threads=None):
    script = f"""
import os, sys, threading
{before_import}
import numpy as np
import tvm
main = tvm.relax.VirtualMachine(tvm.runtime.load_module(sys.argv[1]), tvm.cpu())["main"]
def check():
    ones = np.ones((256, 256), np.float32)
    assert (main(ones, ones).numpy() == 256).all()
{textwrap.dedent(body)}"""
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    if threads:
        environment["TVM_NUM_THREADS"] = threads
    subprocess.run([sys.executable, "-c", script, library], check=True, env=environment, timeout=60)


@pytest.mark.parametrize("shared", [True, False], ids=["one executor", "an executor each"])
def test_many_threads_run_one_model(shared):
    executable = compiled(matmul)
    common = main_of(executable)

    def work(value):
        main = common if shared else main_of(executable)
        a, b = np.full((256, 256), value, np.float32), np.ones((256, 256), np.float32)
        return all((main(a, b).numpy() == 256 * value).all() for _ in range(10))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def test_running_loads_neither_the_compiler_nor_onnx(library):
    run_script(library, "check(); assert not {'tvm._compiler', 'onnx'} & set(sys.modules)")


def test_a_forked_child_runs_releases_and_exits(library):
    body = """
        check()
        if os.fork() == 0:
            check()
            del main
            sys.exit(0)
        assert os.wait()[1] == 0
        check()
    """
    run_script(library, body, threads="2")


def test_a_child_forked_during_a_call_can_use_the_executor(library):
    body = """
        done = threading.Event()
        def keep_busy():
            while not done.is_set():
                check()
        threading.Thread(target=keep_busy).start()
        statuses = []
        for _ in range(20):
            if os.fork() == 0:
                check()
                os._exit(0)
            statuses.append(os.wait()[1])
        done.set()
        assert not any(statuses)
    """
    run_script(library, body, threads="2")


def test_no_thread_leaves_the_one_allowed_cpu(library):
    cpu = max(os.sched_getaffinity(0))
    if cpu == 0:
        pytest.skip("this process may use only CPU 0")
    body = f"""
        check()
        for thread in os.listdir("/proc/self/task"):
            assert os.sched_getaffinity(int(thread)) == {{{cpu}}}
    """
    run_script(library, body, before_import=f"os.sched_setaffinity(0, [{cpu}])")
