"""Exports one model from PyTorch to ONNX: ``python export.py name folder``."""

import sys
from pathlib import Path

from models import Model
from networks import create, export

if __name__ == "__main__":
    export(*create(sys.argv[1], pretrained=True), Model(Path(sys.argv[2])))
