"""Compiles a small model for deploy.cc: python export_model.py model.so"""

import sys

import onnx.parser

import tvm
from tvm.relax.frontend.onnx import from_onnx

MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
classifier (float[batch, 2] points) => (float[batch, 3] scores)
<float[2, 3] weight = {1, 0, -1, 0, 1, -1}, float[3] bias = {0.5, 0.5, 0.5}> {
    logits = Gemm(points, weight, bias)
    scores = Relu(logits)
}
"""

if __name__ == "__main__":
    executable = tvm.compile(from_onnx(onnx.parser.parse_model(MODEL)), target="llvm")
    executable.export_library(sys.argv[1])
