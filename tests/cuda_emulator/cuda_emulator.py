"""Loads the stand-ins for the CUDA driver and NVRTC, and steers them. See README.md."""

import contextlib
import ctypes
import dataclasses
import functools
import os
from collections.abc import Iterator
from pathlib import Path

from tvm import _runtime

FOLDER = Path(_runtime.__file__).parent / "cuda_emulator"


@dataclasses.dataclass
class Counters:
    """As in settings.h."""

    global_bytes_read: int = 0
    global_bytes_written: int = 0
    global_sectors: int = 0
    excess_sectors: int = 0
    shared_wavefronts: int = 0
    bank_conflicts: int = 0
    mma_multiply_adds: int = 0
    scalar_multiply_adds: int = 0
    launches: int = 0
    graph_launches: int = 0
    allocations: int = 0
    frees: int = 0
    uploaded_bytes: int = 0
    synchronizations: int = 0


class Emulator:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL(str(FOLDER / "libcuda.so.1"))
        self.nvrtc = ctypes.CDLL(str(FOLDER / "libnvrtc.so"))
        self.driver.cuda_emulator_set.argtypes = [ctypes.c_char_p, ctypes.c_int64]
        self.driver.cuda_emulator_get.restype = ctypes.c_int64
        self.driver.cuda_emulator_count.restype = ctypes.c_int64

    @contextlib.contextmanager
    def settings(self, **values: int) -> Iterator[None]:
        """Changes settings for the work that is given inside, all of which has run by the end."""
        before = {name: self._setting(name) for name in values}
        self._change(values)
        try:
            yield
        finally:
            self._change(before)

    @contextlib.contextmanager
    def counting(self) -> Iterator[Counters]:
        """Counts the work that is given inside. The result is filled in at the end."""
        counted = Counters()
        with self.settings(count_traffic=1):
            before = self._totals()
            yield counted
        for name, total in self._totals().items():
            setattr(counted, name, total - before[name])

    def environment(self, **values: int) -> dict[str, str]:
        """For a new process that is to find the emulator, with these settings."""
        variables = dict(os.environ)
        folders = [str(FOLDER), variables.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        for name, value in values.items():
            self._setting(name)
            variables[f"CUDA_EMULATOR_{name.upper()}"] = str(int(value))
        return variables

    def _setting(self, name: str) -> int:
        value = self.driver.cuda_emulator_get(name.encode())
        if value < 0:
            raise TypeError(f"The emulator has no setting {name}.")
        return value

    def _change(self, values: dict[str, int]) -> None:
        self.driver.cuda_emulator_drain()
        for name, value in values.items():
            self.driver.cuda_emulator_set(name.encode(), value)

    def _totals(self) -> dict[str, int]:
        names = (field.name for field in dataclasses.fields(Counters))
        return {name: self.driver.cuda_emulator_count(name.encode()) for name in names}


def is_built() -> bool:
    return (FOLDER / "libnvrtc.so").exists()


@functools.cache
def load() -> Emulator:
    """Must come before libtvm first looks for the driver or NVRTC, which it does only once."""
    return Emulator()
