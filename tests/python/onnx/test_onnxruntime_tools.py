"""Small models as ONNX Runtime's optimizers and quantizers leave them."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx_harness import compile_model, run_onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

pytestmark = pytest.mark.large

HEADS, HIDDEN = 2, 32


class Bert(torch.nn.Module):
    def __init__(self):
        super().__init__()
        import transformers

        sizes = {"vocab_size": 50, "hidden_size": HIDDEN, "intermediate_size": 64}
        config = transformers.BertConfig(
            num_hidden_layers=1,
            num_attention_heads=HEADS,
            initializer_range=0.2,
            attn_implementation="eager",
            **sizes,
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False)

    def forward(self, ids, mask, types):
        return self.bert(ids, attention_mask=mask, token_type_ids=types)[0]

    def example(self):
        mask = torch.arange(7) < torch.tensor([[7], [5]])
        return torch.randint(50, (2, 7)), mask.long(), torch.randint(2, (2, 7))


class Cnn(torch.nn.Module):
    def __init__(self):
        super().__init__()
        nn = torch.nn
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.block = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ReLU6())
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Sigmoid())
        # The mean of an even window is often a tie, which ONNX Runtime's rounding errors decide.
        self.head = nn.Sequential(
            *(nn.Upsample(scale_factor=2), nn.Conv2d(16, 4, 1), nn.LeakyReLU(), nn.AvgPool2d(3)),
            *(nn.Flatten(), nn.Linear(64, 16), nn.ReLU(), nn.Linear(16, 10)),
        )

    def forward(self, image):
        x = self.stem(image)
        return self.head(torch.cat([x + self.block(x), x * self.gate(x)], 1))

    def example(self):
        return (torch.randn(32, 3, 14, 14),)


class Lstm(torch.nn.LSTM):
    def __init__(self):
        super().__init__(6, 8, batch_first=True, bidirectional=True)

    def forward(self, x):
        return super().forward(x)[0]

    def example(self):
        return (torch.randn(2, 5, 6),)


def fused(source, path, feed):
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(str(source), "bert", HEADS, HIDDEN, opt_level=1).save_model_to_file(str(path))


def extended(source, path, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(source, options)


# With weights of 7 bits, ONNX Runtime's products saturate on no CPU.
QUANTIZER = {"reduce_range": True, "extra_options": {"DefaultTensorType": onnx.TensorProto.FLOAT}}


def dynamic(source, path, feed):
    quantization.quantize_dynamic(source, path, weight_type=QuantType.QUInt8, **QUANTIZER)


def static(form, source, path, feed):
    class Calibration(quantization.CalibrationDataReader):
        feeds = [feed]

        def get_next(self):
            return self.feeds.pop() if self.feeds else None

    options = {"per_channel": True, "activation_type": QuantType.QUInt8, **QUANTIZER}
    quantization.quantize_static(source, path, Calibration(), form, **options)


def qdq(*arguments):
    static(QuantFormat.QDQ, *arguments)


def qoperator(*arguments):
    static(QuantFormat.QOperator, *arguments)


def four_bits(source, path, feed):
    from onnxruntime.quantization import matmul_nbits_quantizer as tool

    config = tool.DefaultWeightOnlyQuantConfig(16, op_types_to_quantize=("MatMul", "Gather"))
    quantizer = tool.MatMulNBitsQuantizer(onnx.load(source), algo_config=config)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


QUANTIZERS = [[dynamic], [dynamic, extended], [qdq], [qdq, extended], [qoperator]]
RECIPES = [
    *itertools.product([Bert, Cnn], [[extended], *QUANTIZERS]),
    *itertools.product([Bert], [[fused], [fused, dynamic], [four_bits]]),
    (Lstm, [dynamic]),
]


def name_of(each):
    return "-".join(map(name_of, each)) if isinstance(each, list) else each.__name__


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("network", "tools"), RECIPES, ids=name_of)
def test_model(network, tools, tmp_path):
    torch.manual_seed(0)
    module, path = network().eval(), tmp_path / "exported.onnx"
    example = module.example()
    feed = {f"x{number}": x.numpy() for number, x in enumerate(example)}
    axes = {name: {0: "batch", 1: "length"} if network is Bert else {0: "batch"} for name in feed}
    torch.onnx.export(
        module,
        example,
        path,
        input_names=list(feed),
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    (exact,) = run_onnxruntime(onnx.load(path), *feed.values())
    for tool in tools:
        source, path = path, tmp_path / f"{tool.__name__}.onnx"
        tool(source, path, feed)

    (theirs,) = run_onnxruntime(onnx.load(path), *feed.values())
    (ours,) = compile_model(path)(**feed)
    # A tie may round the other way, so the engines need only agree far better than quantizing does.
    assert np.abs(ours - theirs).mean() < 1e-5 + np.abs(theirs - exact).mean() / 10
