"""Quantizes an image model with ONNX Runtime's tool: ``python quantize.py source folder``."""

import os
import sys
from pathlib import Path

from models import Arrays, Model, image_inputs

_CALIBRATION_IMAGES = 4


class _Calibration:
    """What ONNX Runtime calls a ``CalibrationDataReader``."""

    def __init__(self) -> None:
        self._images = (image_inputs(seed) for seed in range(_CALIBRATION_IMAGES))

    def get_next(self) -> Arrays | None:
        return next(self._images, None)


def quantize(source: Model, model: Model) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    quantize_static(
        source.onnx_file,
        model.onnx_file,
        _Calibration(),
        quant_format=QuantFormat.QDQ,
        per_channel=True,
        activation_type=QuantType.QUInt8,
    )
    model.save_inputs(source.inputs())


if __name__ == "__main__":
    quantize(Model(Path(sys.argv[1])), Model(Path(sys.argv[2])))
