"""What depends on the state of a whole process: imports, the environment, signals and exit."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import tvm

needs_threads = pytest.mark.skipif(
    tvm.support.libinfo()["USE_THREADS"] == "OFF", reason="this build starts no threads"
)


def run(code, **variables):
    """What a fresh Python prints, errors included."""
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=inherited | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode >= 0, f"killed by signal {-result.returncode}: {result.stderr}"
    return (result.stdout + result.stderr).strip()


def test_import_loads_no_compiler():
    code = "import sys, tvm; print({'tvm._compiler', 'onnx', 'rich'} & set(sys.modules))"
    assert run(code) == "set()"


@pytest.mark.parametrize("order", ["torch, tvm.te", "tvm.te, torch"])
def test_pytorch_imports_in_either_order(order):
    assert run(f"import {order}; print(tvm.runtime.tensor(torch.ones(2) * 3).numpy())") == "[3. 3.]"


def import_copy(folder, extensions):
    """Imports a copy of the package's Python files, ahead of an editable installation's finder."""
    source = Path(tvm.__file__).parent
    skip = shutil.ignore_patterns("*.so")
    shutil.copytree(source, folder / "tvm", ignore=skip, dirs_exist_ok=True)
    code = "import importlib.machinery as m, sys; sys.meta_path.insert(0, m.PathFinder); import tvm"
    return run(code, PYTHONPATH=str(folder), TVM_LIBRARY_PATH=str(extensions))


def test_apache_tvm_in_the_same_environment(tmp_path):
    extensions = Path(tvm._runtime.__file__).parent
    (tmp_path / "apache_tvm_ffi-0.1.14.dist-info").mkdir()
    assert import_copy(tmp_path, extensions) == ""
    (tmp_path / "apache_tvm-0.27.0.dist-info").mkdir()
    assert "pip uninstall apache-tvm libtvm" in import_copy(tmp_path, extensions)


def test_checkout_that_was_not_built(tmp_path):
    assert "TVM_BUILD_PYTHON_MODULE" in import_copy(tmp_path, tmp_path / "build")


@needs_threads
def test_thread_count():
    count = "import tvm; print(tvm.runtime.num_threads())"
    one_cpu = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert run(one_cpu + count) == "1"
    assert run(one_cpu + count, OMP_NUM_THREADS="5") == "5"
    assert run(one_cpu + count, OMP_NUM_THREADS="5", TVM_NUM_THREADS="3") == "3"
    assert 'TVM_NUM_THREADS is "3x"' in run(count, TVM_NUM_THREADS="3x")


def test_ctrl_c_stops_native_work():
    # The timer's thread runs only if the endless measurement has released the GIL.
    code = """
        import os, signal, threading, tvm
        signal.signal(signal.SIGINT, signal.default_int_handler)
        endless = tvm.get_global_func("support.GetLibInfo").time_evaluator(tvm.cpu(), 2**31 - 1)
        try:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            endless()
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run(code) == "stopped"


def test_exit_while_a_daemon_thread_is_calling():
    code = """
        import threading, time, tvm
        function = tvm.get_global_func("support.GetLibInfo")
        def call():
            while True:
                function()
        threading.Thread(target=call, daemon=True).start()
        time.sleep(0.05)
    """
    assert run(code) == ""
