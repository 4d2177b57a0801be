"""The kernels in which models spend their time, each as a small model."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import numpy_helper
from onnx_harness import parse


@dataclass
class HotKernel:
    """`inputs` has their shapes. A size there that is a name may stay symbolic, and otherwise has
    its value in `sizes`. A weight is an array, or the shape of a random one."""

    template: str
    inputs: dict
    nodes: str
    sizes: dict
    weights: dict = field(default_factory=dict)
    # For each multiply-add, if the kernel has no register tile with several rows.
    most_loads: float | None = None
    # Whether by default it is only compiled, and only with fixed sizes.
    is_large: bool = False

    def model(self, symbolic):
        inputs = ", ".join(
            f"float[{','.join(map(str, shape if symbolic else self._fixed(shape)))}] {name}"
            for name, shape in self.inputs.items()
        )
        model = parse(f"({inputs}) => (float y) {{ {self.nodes} }}")
        model.graph.output[0].CopyFrom(onnx.ValueInfoProto(name="y"))
        random = np.random.default_rng(0)
        for name, weight in self.weights.items():
            if isinstance(weight, tuple):
                weight = random.standard_normal(weight, np.float32)
            model.graph.initializer.append(numpy_helper.from_array(weight, name))
        return model

    def arrays(self):
        random = np.random.default_rng(1)
        return [random.standard_normal(self._fixed(s), np.float32) for s in self.inputs.values()]

    def _fixed(self, shape):
        return [self.sizes.get(size, size) for size in shape]


def quantized(*shape):
    weights = np.random.default_rng(2).integers(-128, 128, shape, np.int8)
    return {"w": weights, "scale": np.array(1 / 32, np.float32), "zero": np.array(121, np.uint8)}


# As between the layers of a model.
TO_CHANNELS_LAST = "  r = Relu(c)  y = Transpose <perm = [0,2,3,1]> (r)"
INTEGER_MATMUL = "q = QuantizeLinear(x, scale, zero)  y = MatMulInteger(q, w, zero)"

HOT_KERNELS = {
    "gemm": HotKernel(
        "gemm",
        {"x": ("M", 130)},
        "p = MatMul(x, w)  q = Add(p, b)  y = Gelu(q)",
        {"M": 47},
        {"w": (130, 190), "b": (190,)},
    ),
    "gemm of packed rows": HotKernel(
        "gemm",
        {"x": ("M", 256)},
        "t = Tanh(x)  y = MatMul(t, w)",
        {"M": 71},
        {"w": (256, 290)},
    ),
    "gemv": HotKernel(
        "gemv", {"x": (1, 258)}, "y = MatMul(x, w)", {}, {"w": (258, 509)}, most_loads=1.25
    ),
    "gemm of few rows": HotKernel(
        "gemm", {"x": (3, 512)}, "y = MatMul(x, w)", {}, {"w": (512, 768)}, most_loads=0.75
    ),
    "strassen": HotKernel(
        "(strassen|gemm)",
        {"x": ("M", 768)},
        "y = MatMul(x, w)",
        {"M": 131},
        {"w": (768, 1536)},
        is_large=True,
    ),
    "direct convolution": HotKernel(
        "gemm",
        {"x": ("N", 32, "H", "W")},
        "c = Conv <pads = [1,1,1,1], strides = [2,2]> (x, w, b)" + TO_CHANNELS_LAST,
        {"N": 1, "H": 19, "W": 21},
        {"w": (64, 32, 3, 3), "b": (64,)},
    ),
    "winograd": HotKernel(
        "winograd",
        {"x": ("N", 64, "H", "W")},
        "c = Conv <pads = [1,1,1,1]> (x, w)" + TO_CHANNELS_LAST,
        {"N": 1, "H": 23, "W": 22},
        {"w": (64, 64, 3, 3)},
    ),
    "depthwise": HotKernel(
        "sliding",
        {"x": ("N", 96, "H", "W")},
        "c = Conv <pads = [1,1,1,1], group = 96> (x, w, b)  r = Relu(c)"
        "  y = Transpose <perm = [0,2,3,1]> (r)",
        {"N": 1, "H": 14, "W": 15},
        {"w": (96, 1, 3, 3), "b": (96,)},
        most_loads=1,
    ),
    "depthwise between products": HotKernel(
        "chained",
        {"x": ("N", 24, "H", "W")},
        """wide = Conv(x, expand)  a = Relu(wide)  d = Conv <pads = [1,1,1,1], group = 144> (a, w)
        b = Relu(d)  c = Conv(b, project)"""
        + TO_CHANNELS_LAST,
        {"N": 1, "H": 30, "W": 29},
        {"expand": (144, 24, 1, 1), "w": (144, 1, 3, 3), "project": (24, 144, 1, 1)},
        is_large=True,
    ),
    "int8 gemm": HotKernel(
        "gemm", {"x": ("M", 256)}, INTEGER_MATMUL, {"M": 47}, quantized(256, 190)
    ),
    "int8 convolution": HotKernel(
        "(gemm|winograd)",
        {"x": ("N", 64, "H", "W")},
        "q = QuantizeLinear(x, scale, zero)  c = ConvInteger <pads = [1,1,1,1]> (q, w, zero)"
        + TO_CHANNELS_LAST,
        {"N": 1, "H": 23, "W": 22},
        quantized(64, 64, 3, 3),
        is_large=True,
    ),
    "attention": HotKernel(
        "attention",
        {"q": (1, 2, "L", 64), "k": (1, 2, "L", 64), "v": (1, 2, "L", 64)},
        """t = Transpose <perm = [0,1,3,2]> (k)  s = MatMul(q, t)  scaled = Mul(s, scale)
        p = Softmax(scaled)  y = MatMul(p, v)""",
        {"L": 67},
        {"scale": np.array(0.125, np.float32)},
    ),
    "layer norm": HotKernel(
        "rows",
        {"x": ("M", 389)},
        "y = LayerNormalization(x, scale, b)",
        {"M": 13},
        {"scale": (389,), "b": (389,)},
        most_loads=1,
    ),
}
