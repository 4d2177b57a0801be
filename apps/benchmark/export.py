"""Exports one model from PyTorch to ONNX: ``python export.py folder``, named after the model."""

import sys
from pathlib import Path

from models import Model
from networks import create, export

if __name__ == "__main__":
    model = Model(Path(sys.argv[1]))
    export(*create(model.network, pretrained=True), model)
