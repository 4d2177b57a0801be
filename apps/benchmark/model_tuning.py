"""libtvm after ``tvmc tune``, with a target that is right or deliberately wrong."""

import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from compare import compiled, race_engines
from engines import Libtvm
from race import Result

BUDGET_SECONDS = 120

_ROUNDS_IN_A_HEAT = 4


@dataclass(frozen=True)
class TunedLibtvm(Libtvm):
    name = "libtvm-tuned"

    seconds: int

    def compile(self) -> None:
        """As a user does it. The commands' reports go to standard error."""
        self.import_runtime()
        records = self.artifact.with_suffix(".jsonl")
        self._tvmc("tune", "--time-budget", self.seconds, "-o", records)
        self._tvmc("compile", "--tuning-records", records, "-o", self.artifact)

    def _tvmc(self, *arguments: object) -> None:
        import tvm

        target = tvm.target.Target(self.target)
        words = map(str, [*arguments, "--target", target, self.model.onnx_file])
        command = [sys.executable, "-m", "tvm.driver.tvmc", *words]
        subprocess.run(command, stdout=sys.stderr, check=True)


class MisdescribedLibtvm(Libtvm):
    """Its vectors are not the machine's, and its caches are far smaller than any real ones."""

    name = "libtvm-misdescribed"
    target: ClassVar = {
        "kind": "llvm",
        "vector-width": "128" if platform.machine() == "x86_64" else "512",
        "l1_cache_size_bytes": str(4 << 10),
        "l2_cache_size_bytes": str(16 << 10),
    }


class TunedMisdescribedLibtvm(TunedLibtvm):
    name = "libtvm-misdescribed-tuned"
    target = MisdescribedLibtvm.target


def race_in_heats(engines: Sequence[Libtvm], rounds: int) -> dict[str, Result]:
    """All of one process's times can be off by as much as tuning gains. So each heat has new
    processes, and new copies of the libraries, which lie in other pages."""
    heats = []
    for done in range(0, rounds, _ROUNDS_IN_A_HEAT):
        for library in (compiled(engine).artifact for engine in engines):
            shutil.copyfile(library, library.with_suffix(".copy")).replace(library)
        heats.append(race_engines(engines, min(_ROUNDS_IN_A_HEAT, rounds - done)))
    return {
        name: replace(first, round_seconds=[x for heat in heats for x in heat[name].round_seconds])
        for name, first in heats[0].items()
    }
