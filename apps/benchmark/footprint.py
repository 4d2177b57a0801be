"""What libtvm costs before it runs anything: the runtime's size and the time of the import."""

import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_IMPORT_REPEATS = 7

_TIME_IMPORT = """
import time, numpy
start = time.perf_counter()
import tvm
print(time.perf_counter() - start)
"""

_LIST_MAPPED_FILES = "import tvm; print(open('/proc/self/maps').read())"


@dataclass(frozen=True)
class Footprint:
    stripped_runtime_bytes: int
    import_seconds: float


def measure_footprint() -> Footprint:
    import_times = [float(_run_python(_TIME_IMPORT)) for _ in range(_IMPORT_REPEATS)]
    return Footprint(_stripped_size(_runtime_library()), statistics.median(import_times))


def _run_python(program: str) -> str:
    return subprocess.check_output([sys.executable, "-c", program], text=True)


def _runtime_library() -> Path:
    """The copy that ``import tvm`` really loads, however the package was installed."""
    mappings = _run_python(_LIST_MAPPED_FILES).splitlines()
    mapping = next(line for line in mappings if "/libtvm_runtime.so" in line)
    return Path(mapping[mapping.index("/") :])


def _stripped_size(library: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder) / library.name
        subprocess.run(["strip", "-o", stripped, library], check=True)
        return stripped.stat().st_size
