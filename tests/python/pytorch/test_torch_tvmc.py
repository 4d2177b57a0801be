"""tvmc on the files that torch.export.save writes."""

import pytest
import torch
from torch_harness import assert_same, export

import tvm
from tvm.driver.tvmc.main import main


def tvmc(capsys, *arguments):
    code = main(list(map(str, arguments)))
    return code, "".join(capsys.readouterr())


def test_compile_keeps_weights_sizes_and_guards(tmp_path, capsys):
    class Model(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x if x.shape[0] % 2 else -x)

    model, file, library = Model(4, 3), tmp_path / "model.pt2", tmp_path / "model.so"
    shapes = [{0: torch.export.Dim.AUTO}]
    torch.export.save(torch.export.export(model, (torch.ones(3, 4),), dynamic_shapes=shapes), file)
    code, text = tvmc(capsys, "check", file)
    assert code == 0 and "x: float32[x_0, 4]" in text and "output: float32[x_0, 3]" in text
    assert tvmc(capsys, "compile", file, "-o", library)[0] == 0

    run = tvm.relax.VirtualMachine(tvm.runtime.load_module(library), tvm.cpu())["main"]
    x = torch.randn(7, 4)
    assert_same(torch.from_dlpack(run(x=x)), model(x))
    with pytest.raises(tvm.TVMError, match="exported only for"):
        run(x[1:])


def test_check_lists_every_blocker(tmp_path, capsys):
    file = tmp_path / "model.pt2"
    torch.export.save(export(lambda x: x.add_(1).lgamma().digamma(), torch.ones(2)), file)
    code, text = tvmc(capsys, "check", file)
    assert code == 1
    assert all(each in text for each in ("aten.lgamma", "aten.digamma", 'changes "inputs_0"'))


def test_refusals(tmp_path, capsys):
    file = tmp_path / "model.pt2"
    file.write_text("not an archive")
    for arguments, message in [
        ([file], "PyTorch cannot load"),
        ([tmp_path / "absent.pt2"], "No such file"),
        ([file, "--input-shapes", "x:[1]"], "--input-shapes is for ONNX"),
    ]:
        code, text = tvmc(capsys, "compile", *arguments, "-o", tmp_path / "model.so")
        assert code == 1 and message in text
