"""A model of relax.frontend.nn, whose weights come from a parameter file."""

import numpy as np

import tvm
from tvm import relax
from tvm.relax.frontend import nn


class Perceptron(nn.Module):
    def __init__(self):
        self.hidden = nn.Linear(6, 8)
        self.norm = nn.LayerNorm(8)
        self.head = nn.Linear(8, 3, bias=False)

    def forward(self, x):
        return self.head(nn.relu(self.norm(self.hidden(x))))


def run(target, dev):
    mod, named = Perceptron().export_tvm({"forward": {"x": nn.spec.Tensor(["n", 6], "float32")}})
    rng = np.random.default_rng(0)
    arrays = {name: rng.standard_normal(list(map(int, x.shape)), "float32") for name, x in named}
    saved = tvm.runtime.save_param_dict({k: tvm.runtime.tensor(v) for k, v in arrays.items()})
    weights = [tvm.runtime.load_param_dict(saved)[name].copyto(dev) for name, _ in named]

    x = rng.standard_normal((5, 6), "float32")
    hidden = x @ arrays["hidden.weight"].T + arrays["hidden.bias"]
    hidden = (hidden - hidden.mean(1, keepdims=True)) / np.sqrt(hidden.var(1, keepdims=True) + 1e-5)
    hidden = np.maximum(hidden * arrays["norm.weight"] + arrays["norm.bias"], 0)
    forward = relax.VirtualMachine(tvm.compile(mod, target, relax_pipeline="default"), dev)[
        "forward"
    ]
    yield "logits", forward(tvm.runtime.tensor(x, dev), *weights), hidden @ arrays["head.weight"].T
