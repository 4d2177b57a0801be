"""The compile report names each operator that may leave most of a GPU idle."""

from onnx_harness import parse

from tvm.driver._compile import compile_with_report
from tvm.relax.frontend.onnx import from_onnx


def test_serial_operators_are_slow_paths(gpu):
    model = parse(
        """(float[n] x, int64[n] i, float[9] few, float[20000, 300] many, float[1, n] cache,
            float[1, m] update) => (float a, float b, float c, float d, float e, float f, float g)
        <int64[1] one = {1}, int64 last = {-1}> {
            a = CumSum(x, last)  b, places = TopK(x, one)  c = NonZero(x)
            d = ScatterElements(x, i, x)
            e = CumSum(few, last)  f = CumSum(many, last)
            g = TensorScatter <axis = 1> (cache, update) }""",
        opset=24,
    )
    _, report = compile_with_report(from_onnx(model), gpu.target)
    assert report.slow_paths == {
        "its steps run one after another, in a single thread": [
            *('CumSum "a"', 'TopK "b"', 'NonZero "c"', 'ScatterElements "d"')
        ]
    }
