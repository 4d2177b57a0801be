"""Rows for the operators that are converted by the standard's function bodies."""

import numpy as np
from onnx_harness import Case, run_reference
from operator_table import floats, integers

LABELS = integers(4, 2, low=0, high=3, dtype=np.int64)

GROUPS = {
    "losses": (
        21,
        [
            Case("NegativeLogLikelihoodLoss", floats(4, 3, 2), LABELS, reduction="none"),
            Case(
                "SoftmaxCrossEntropyLoss",
                floats(4, 3, 2),
                LABELS,
                floats(3, low=1),
                ignore_index=1,
                outputs=2,
            ),
        ],
    ),
    "gated": (29, [Case("SwiGLU", floats(2, 5), floats(2, 5), alpha=1.5, oracle=run_reference)]),
}
