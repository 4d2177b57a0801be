"""Times the speed models as they come from ONNX, from torch.export and from torch.compile."""

import argparse
import functools
import os
import tempfile
from pathlib import Path

from engines import Libtvm
from models import SPEED_MODELS, fetch
from race import Workload, race


def by_export(name: str) -> Workload:
    import torch

    import tvm
    from networks import create
    from tvm.relax.frontend.torch import from_exported_program

    network, inputs = create(name, pretrained=True)
    program = torch.export.export(network, tuple(map(torch.from_numpy, inputs.values())))
    executable = tvm.compile(from_exported_program(program), target="llvm")
    main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]
    return lambda: main(*inputs.values())[0]


def by_compile(name: str) -> Workload:
    import torch

    from networks import create

    network, inputs = create(name, pretrained=True)
    compiled = torch.compile(network, backend="tvm", fullgraph=True)
    tensors = list(map(torch.from_numpy, inputs.values()))
    return torch.no_grad()(lambda: compiled(*tensors).numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=SPEED_MODELS, default=SPEED_MODELS)
    parser.add_argument("--threads", type=int, default=2, help="default: 2")
    parser.add_argument("--rounds", type=int, default=10, help="default: 10")
    arguments = parser.parse_args()
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be positive")
    os.environ["TVM_NUM_THREADS"] = str(arguments.threads)

    print("| Model | ONNX, ms | torch.export | torch.compile | Error |\n|---|---|---|---|---|")
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as workspace:
            engine = Libtvm(fetch(name), arguments.threads, Path(workspace))
            engine.compile()
            loaders = [functools.partial(route, name) for route in (by_export, by_compile)]
            onnx, *others = race([engine.load, *loaders], arguments.rounds)
        times = " | ".join(f"{onnx.speed_over(other):.2f}" for other in others)
        error = max(other.error_against(onnx) for other in others)
        print(f"| `{name}` | {onnx.seconds * 1e3:.1f} | {times} | {error:.0e} |", flush=True)


if __name__ == "__main__":
    main()
