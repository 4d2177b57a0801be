"""Makes a static model from a symbolic one: ``python fix_sizes.py folder batch length``.

The exporter's own optimizer folds the arithmetic on shapes, as it does in a static export. The new
file shares the weights of the symbolic one.
"""

import sys
from pathlib import Path

from onnxscript import ir, optimizer

from models import Model, Size, resized_inputs


def fix_sizes(folder: Path, size: Size) -> None:
    symbolic, static = Model(folder), Model(folder, size)
    inputs = resized_inputs(symbolic.inputs(), size)
    model = ir.load(symbolic.onnx_file)
    for value in model.graph.inputs:
        value.shape = ir.Shape(inputs[value.name].shape)
    for node in model.graph:
        for value in node.outputs:
            value.shape = None
    ir.save(optimizer.optimize(model), static.onnx_file)
    static.save_inputs(inputs)


if __name__ == "__main__":
    fix_sizes(Path(sys.argv[1]), Size(*map(int, sys.argv[2:])))
