"""Rows for the scatters, the operators that sort, and axes that are inputs."""

import numpy as np
from onnx_harness import Case, Fixed, run_reference
from operator_table import INT64, given, known

random = np.random.default_rng(1)


def floats(*shape, dtype=np.float32):
    return random.uniform(-2, 2, shape).astype(dtype)


def indices(size, *shape, dtype=np.int64):
    return random.integers(-size, size, shape).astype(dtype)


def mean_of_updates(x, places, updates):
    """In Python's integers, which do not overflow."""
    groups = [[int(value), *map(int, updates[places == i])] for i, value in enumerate(x)]
    return np.array([sum(group) // len(group) for group in groups], x.dtype)


def unique_by_numpy(x):
    return np.unique(x, return_index=True, return_inverse=True, return_counts=True)


BOXES = random.uniform(0, 4, (2, 30, 4)).astype(np.float32)
SCORES = random.uniform(0, 1, (2, 3, 30)).astype(np.float32)
REPEATS = random.integers(0, 2, (2, 9, 2)).astype(np.float32)
HUGE = np.array([INT64.max, INT64.max - 2, INT64.min, INT64.min + 1, -7])
EXTREMES = np.array([[-np.inf, -np.inf, 200, 201, np.inf, 1, np.nan, 2]], np.float32)

SCATTER = [
    Case("ScatterElements", floats(4, 3), indices(3, 2, 5, dtype=np.int32), floats(2, 5), axis=-1),
    Case("ScatterElements", floats(3, 2), indices(3, 7, 2), floats(7, 2), reduction="mul"),
    Case("ScatterElements", floats(3) > 0, indices(3, 4), floats(4) > 0, reduction="add"),
    Case("ScatterElements", floats(0), indices(1, 0), floats(0)),
    Case("ScatterND", floats(3, 2, 4), indices(2, 2, 3, 2), floats(2, 3, 4), reduction="add"),
    Case("ScatterND", known([1, 2, 3], np.float32), indices(3, 5, 1), floats(5), reduction="max"),
    Case("TensorScatter", floats(2, 2, 5, 3), floats(2, 2, 2, 3), np.array([3, 0])),
    Case("TensorScatter", floats(2, 4), floats(2, 3), np.array([3, 9]), axis=1, mode="circular"),
    Case("ReverseSequence", floats(4, 3, 2), np.array([4, 0, 2])),
    Case("TfIdfVectorizer", np.array([[1, 2, 1, 3, 2], [3, 3, 1, 1, 1]]), mode="TFIDF",
         min_gram_length=1, max_gram_length=2, max_skip_count=1, pool_int64s=[1, 3, 1, 2, 3, 1],
         ngram_counts=[0, 2], ngram_indexes=[0, 1, 2, 3], weights=[0.5, 1.0, 2.0, 3.0]),
]  # fmt: skip

# Long lines are shared among threads if they are sorted. These are: with runs that cross pieces,
# one run, not at all, and only until -1 is counted from the end.
LINES = np.stack(
    [np.sort(indices(20, 300) % 20), np.full(300, 7), indices(20, 300), np.arange(300) // 15 - 1]
)
LONG_SCATTER = [
    Case("ScatterElements", floats(4, 20), LINES, floats(4, 300), axis=1),
    Case("ScatterElements", floats(20, 4), LINES.T.copy(), floats(300, 4), reduction="add"),
    Case("ScatterND", floats(900, 3), np.arange(-900, 0, 3)[:, None], floats(300, 3)),
    Case("TensorScatter", floats(2, 310), floats(2, 290), np.array([20, 0]), axis=1),
]

SELECTION = [
    Case("Unique", np.array([2, np.nan, -1, 2, np.nan], "f"), outputs=4, numpy=unique_by_numpy),
    Case("Unique", floats(0), outputs=4, numpy=unique_by_numpy),
    Case("Unique", REPEATS, outputs=4, axis=-2, sorted=0),
    Case("NonMaxSuppression", BOXES, SCORES, given([9]), given([0.2], "f"), given([0.4], "f")),
    Case("NonMaxSuppression", BOXES, SCORES, known([99]), known([0.1], "f"), center_point_box=1),
    Case("NonMaxSuppression", BOXES[:, :0], SCORES[:, :, :0], known([3]), None, known([0], "f")),
]

RUN_TIME_AXES = [
    Case("ReduceMean", floats(2, 3, 4), given([-1, 0]), keepdims=0),
    Case("ReduceLogSumExp", floats(2, 3), np.array([], np.int64)),
    Case("ReduceSum", floats(2, 0, 3), given([1])),
    Case("Squeeze", floats(1, 3, 1, 1), given([-1, 0])),
    Case("Unsqueeze", floats(2, 3), given([3, -3])),
    Case("CumSum", floats(2, 3, 4), given(-2, np.int32), reverse=1),
    Case("Slice", floats(5, 2, 6), given([-1, 1]), given([INT64.min, 4]), given([2, -3]),
         given([-2, 1])),
    Case("Pad", floats(2, 3, 4), given([1, 2, 0, -1]), None, Fixed(np.array([-1, 0]))),
]  # fmt: skip

NEWEST = [
    Case("ScatterElements", HUGE[::2], np.array([0, 0, 1, 1, 2]), HUGE, reduction="mean",
         numpy=mean_of_updates),
    Case("ScatterND", floats(3, 2, dtype=np.float16), np.array([[0], [-3]]),
         floats(2, 2, dtype=np.float16), reduction="mean", oracle=run_reference),
    Case("LogCumSumExp", EXTREMES, axis=1, oracle=run_reference),
    Case("LogCumSumExp", floats(5, 2), oracle=run_reference),
    Case("BatchNormalization", floats(3, 2, 4), *floats(4, 2), outputs=3, training_mode=1,
         oracle=run_reference),
]  # fmt: skip

GROUPS = {
    "scatter": (24, SCATTER),
    "long_scatter": (24, LONG_SCATTER),
    "selection": (21, SELECTION),
    "run_time_axes": (21, RUN_TIME_AXES),
    "newest_scatter": (29, NEWEST),
    "oldest_scatter": (9, [Case("Scatter", floats(3, 2), np.array([[2, 0]]), floats(1, 2))]),
}
