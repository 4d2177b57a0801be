"""What the GPU benchmark times: a model or a matrix product, in libtvm and in its peers."""

import copy
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
import torch
from numpy.typing import NDArray

import networks
import tvm
from models import Model
from tvm.relax.frontend.onnx import from_onnx


@dataclass(frozen=True)
class Contestant:
    call: Callable[[], Any]
    """Gives the device its work, on inputs that are already there, and does not wait."""
    wait: Callable[[], None]
    to_numpy: Callable[[Any], NDArray[Any]]
    compile_seconds: float


@dataclass(frozen=True)
class Contest:
    contestants: dict[str, Contestant]
    """Speeds are given over the last."""
    expected: NDArray[Any]


Prepared = Callable[[], Contest]
"""Sets up the peers, which time kernels to choose among them, and so need the GPU to themselves."""


@dataclass(frozen=True)
class Setting:
    target: str
    dtype: str

    @property
    def device(self) -> tvm.runtime.Device:
        return tvm.target.Target(self.target)._device()

    @property
    def torch_device(self) -> str:
        """PyTorch has no OpenCL or Vulkan, so beside those it runs on the CPU."""
        return "cuda" if self.device.type in ("cuda", "rocm") else "cpu"

    def for_torch(self, tensor: torch.Tensor) -> torch.Tensor:
        dtype = getattr(torch, self.dtype) if tensor.is_floating_point() else tensor.dtype
        return tensor.to(self.torch_device, dtype)


def _libtvm(model: Any, arrays: list[NDArray[Any]], setting: Setting) -> Contestant:
    start = time.perf_counter()
    module = from_onnx(model)
    if setting.dtype != "float32":
        module = tvm.relax.transform.ToMixedPrecision(dtype=setting.dtype)(module)
    device = setting.device
    main = tvm.relax.VirtualMachine(tvm.compile(module, setting.target), device)["main"]
    seconds = time.perf_counter() - start
    inputs = [tvm.runtime.tensor(array, device) for array in arrays]
    return Contestant(
        lambda: main(*inputs), device.sync, lambda y: y.numpy().astype("float32"), seconds
    )


def _pytorch(function: Any, inputs: list[torch.Tensor], setting: Setting) -> Contestant:
    start = time.perf_counter()
    function(*inputs)
    return Contestant(
        lambda: function(*inputs),
        getattr(torch, setting.torch_device).synchronize,
        lambda y: y.float().cpu().numpy(),
        time.perf_counter() - start,
    )


def model_contest(name: str, setting: Setting) -> Prepared:
    torch.set_grad_enabled(False)
    # Each engine then multiplies in the same type. cuDNN would otherwise round float32 to TF32.
    torch.backends.cudnn.allow_tf32 = False
    network, arrays = networks.create(name, pretrained=False)
    tensors = [torch.from_numpy(array) for array in arrays.values()]
    expected = network(*tensors).numpy()
    with tempfile.TemporaryDirectory() as folder:
        model = Model(Path(folder))
        networks.export(network, arrays, model)
        ours = _libtvm(model.onnx_file, list(arrays.values()), setting)

    theirs = copy.deepcopy(network).to(setting.torch_device, getattr(torch, setting.dtype))
    inputs = [setting.for_torch(tensor) for tensor in tensors]
    if inputs[0].ndim == 4:
        theirs = theirs.to(memory_format=torch.channels_last)
        inputs = [each.contiguous(memory_format=torch.channels_last) for each in inputs]
    options = {"triton.cudagraphs": True, "freezing": True, "autotune_local_cache": False}
    # This fills the caches of generated code, and keeps none of the choices made by timing.
    seconds = _pytorch(torch.compile(theirs, options=options), inputs, setting).compile_seconds

    def finish() -> Contest:
        torch.compiler.reset()
        torch.backends.cudnn.benchmark = True
        eager = _pytorch(theirs, inputs, setting)
        compiled = _pytorch(torch.compile(theirs, options=options), inputs, setting)
        compiled = replace(compiled, compile_seconds=seconds)
        return Contest({"libtvm": ours, "eager": eager, "torch.compile": compiled}, expected)

    return finish


def matmul_contest(rows: int, columns: int, depth: int, setting: Setting) -> Prepared:
    """Neither operand is a constant, so libtvm can pack nothing ahead of time."""
    element = {"float32": "float"}.get(setting.dtype, setting.dtype)
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 21]> product'
        f"({element}[{rows}, {depth}] a, {element}[{depth}, {columns}] b) =>"
        f"({element}[{rows}, {columns}] c) {{ c = MatMul(a, b) }}"
    )
    random = np.random.default_rng(0)
    shapes = [(rows, depth), (depth, columns)]
    arrays = [random.standard_normal(shape).astype(setting.dtype) for shape in shapes]
    a, b = (torch.from_numpy(array.astype("float32")) for array in arrays)
    contestants = {
        "libtvm": _libtvm(model, arrays, setting),
        "cuBLAS" if setting.torch_device == "cuda" else "eager": _pytorch(
            torch.matmul, [setting.for_torch(a), setting.for_torch(b)], setting
        ),
    }
    contest = Contest(contestants, (a @ b).numpy())
    return lambda: contest
