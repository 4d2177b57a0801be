"""vm.profile and its report. The amounts are worked out by hand, and no test judges a time."""

import csv
import io
import json
import platform
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from small_models import ODD_NAME, compiled, lookup, make_model, two_layers

import tvm
from tvm.driver.tvmc.main import main as tvmc
from tvm.error import DeviceError, InvalidInputError
from tvm.runtime.profiling import Count, Duration, Percent, Report, _measure

pytestmark = pytest.mark.skipif(
    tvm.support.libinfo()["USE_PROFILER"] == "OFF", reason="this build has no profiler"
)
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the file holds x86-64 code")
DATA = Path(__file__).parents[2] / "data"


def machine(library):
    return tvm.relax.VirtualMachine(library, tvm.cpu(), profile=True)


def profile_two_layers(rows=5):
    return machine(compiled(two_layers)).profile("main", np.ones((rows, 24), np.float32))


def calls_of(report, source):
    return [call for call in report.calls if source in call["Sources"]]


def total(report, source, metric):
    return sum(call[metric].value for call in calls_of(report, source))


def assert_two_layers(report, rows, width=48):
    assert total(report, '"first"', "FLOPs") == rows * width * (2 * 24 + 1)
    assert total(report, "</script>", "FLOPs") == rows * 16 * 2 * width
    assert total(report, '"first"', "Bytes") == 4 * (rows * 24 + 24 * width + rows * width)
    assert total(report, "</script>", "Bytes") == 4 * (rows * width + width * 16 + rows * 16)
    (hidden,) = report.arena
    assert (hidden["Offset"], hidden["Bytes"]) == (Count(0), Count(4 * rows * width))
    assert (hidden["First launch"], hidden["Last launch"]) == (Count(0), Count(1))


@pytest.mark.parametrize("rows", [1, 7, 300])
def test_amounts_follow_the_symbols(rows):
    assert_two_layers(profile_two_layers(rows), rows)


def test_rates_and_shares_agree_with_amounts_and_times():
    report = profile_two_layers()
    device = report.device_metrics["cpu0"]
    assert report.configuration["Number of threads"] == Count(tvm.runtime.num_threads())
    end = 0
    for call in report.calls:
        time = call["Duration (us)"].microseconds
        assert call["Start (us)"].microseconds >= end
        end = call["Start (us)"].microseconds + time
        assert call["Percent"].percent == pytest.approx(
            100 * time / device["Duration (us)"].microseconds
        )
        for amount, rate, share in [
            ("FLOPs", "GFLOP/s", "FMA peak (%)"),
            ("Bytes", "GB/s", "Memory peak (%)"),
        ]:
            assert call[rate].ratio == pytest.approx(call[amount].value / (time * 1e-6) / 1e9)
            peak = device[f"Peak {rate}"].ratio
            assert call[share].percent == pytest.approx(100 * call[rate].ratio / peak)
    assert end <= device["Duration (us)"].microseconds


def convolutions():
    """A chain with a skip, so that several tensors live at once."""
    nodes = [
        helper.make_node("Conv", [source, "w"], [name], name=name, pads=[1] * 4)
        for source, name in ["xa", "ab", "bc", "cd"]
    ]
    nodes.append(helper.make_node("Add", ["a", "d"], ["y"]))
    weights = np.ones((32, 32, 3, 3), np.float32)
    return make_model(nodes, {"x": ("float32", [1, 32, 28, 28])}, ["y"], w=weights)


def test_flops_are_the_definitions_and_live_tensors_do_not_overlap():
    report = machine(compiled(convolutions)).profile("main", np.ones((1, 32, 28, 28), np.float32))
    assert total(report, 'Conv "b"', "FLOPs") == 2 * 32 * 28 * 28 * 32 * 9
    boxes = [
        [tensor[name].value for name in ("First launch", "Last launch", "Offset", "Bytes")]
        for tensor in report.arena
    ]
    together = [(a, b) for a in boxes for b in boxes if a is not b and a[0] <= b[0] <= a[1]]
    assert len(together) >= 3
    assert all(a[2] + a[3] <= b[2] or b[2] + b[3] <= a[2] for a, b in together)


def test_a_lookup_counts_only_the_rows_that_it_reads():
    report = machine(compiled(lookup)).profile("main", np.array([4]), np.ones((1, 3), np.float32))
    assert total(report, '"embed"', "Bytes") == 8 + 3 * (3 * 4)


def control_flow():
    """Doubles a vector's length `trips` times, and then scans it or takes its root."""

    def graph(nodes, inputs, outputs):
        def declared(entries):
            return [helper.make_tensor_value_info(*entry) for entry in entries]

        return helper.make_graph(nodes, "nested", declared(inputs), declared(outputs))

    def vector(name):
        return name, TensorProto.FLOAT, [None]

    go = "go", TensorProto.BOOL, []
    body = graph(
        [
            helper.make_node("Concat", ["v", "v"], ["twice"], axis=0),
            helper.make_node("Mul", ["twice", "twice"], ["next"], name="square"),
        ],
        [("i", TensorProto.INT64, []), go, vector("v")],
        [go, vector("next")],
    )
    axis = helper.make_node("Constant", [], ["axis"], value=numpy_helper.from_array(np.int64(0)))
    scan = [axis, helper.make_node("CumSum", ["grown", "axis"], ["s"], name="scan")]
    root = [helper.make_node("Sqrt", ["grown"], ["r"], name="root")]
    branches = {
        "then_branch": graph(scan, [], [vector("s")]),
        "else_branch": graph(root, [], [vector("r")]),
    }
    nodes = [
        helper.make_node("Loop", ["trips", "", "x"], ["grown"], body=body),
        helper.make_node("If", ["scans"], ["y"], **branches),
    ]
    inputs = {"x": ("float32", [3]), "trips": ("int64", []), "scans": ("bool", [])}
    return make_model(nodes, inputs, ["y"])


def test_loops_and_branches():
    vm, x = machine(compiled(control_flow)), np.ones(3, np.float32)
    report = vm.profile("main", x, np.int64(3), scans=np.False_)
    squares = calls_of(report, '"square"')
    assert [call["FLOPs"].value for call in squares] == [6, 12, 24]
    assert len({call["Launch"] for call in squares}) == 1
    assert total(report, '"root"', "FLOPs") == 24
    assert not calls_of(report, '"scan"')
    assert sum('"square"' in line for line in report.table().splitlines()) == 1
    assert sum('"square"' in line for line in report.table(aggregate=False).splitlines()) == 3

    report = vm.profile("main", x, np.int64(0), np.True_)
    assert not calls_of(report, '"square"')
    (scan,) = calls_of(report, '"scan"')
    assert "FLOPs" not in scan and scan["Bytes"] == Count(2 * 3 * 4)


def test_phases_share_their_operations_by_time():
    def launch(seconds, counted, operations=0):
        return _measure._Launch(0, "", "", "", 0, seconds, counted, operations)

    launches = [launch(1, 0, 5), launch(3, 1), launch(1, 0, 100), launch(1, 2)]
    assert _measure._operations_of(launches) == [5, 75, 25, None]


def test_a_failed_call_is_an_error_and_the_machine_survives():
    vm, bias = machine(compiled(lookup)), np.ones((1, 3), np.float32)
    with pytest.raises(InvalidInputError, match='Gather "embed"'):
        vm.profile("main", np.array([5]), bias)
    with pytest.raises(AttributeError, match='no function "other"'):
        vm.profile("other")
    assert vm.profile("main", np.array([0]), bias).calls


@on_x86
def test_a_library_without_a_work_section_has_only_times():
    vm = machine(tvm.runtime.load_module(DATA / "model_v1.so"))
    report = vm.profile("main", np.ones(3, np.float32), np.int64(2))
    assert report.calls and not report.arena
    assert all("Duration (us)" in call and "Bytes" not in call for call in report.calls)
    for text in (report.table(), report.html()):
        assert "only times are known" in text and "GB/s" not in text


@on_x86
def test_the_stored_work_section():
    """work_v1.so is `two_layers` for baseline x86-64, and is never made again."""
    vm = machine(tvm.runtime.load_module(DATA / "work_v1.so"))
    assert_two_layers(vm.profile("main", np.ones((9, 24), np.float32)), 9, width=40)


def test_a_peak_that_cannot_be_measured_is_named(monkeypatch):
    def no_memory():
        raise DeviceError("out of memory.")

    vm = machine(compiled(two_layers))
    functions = {name: vm._module[name] for name in ("__profile", "__arithmetic_peak")}
    monkeypatch.setattr(_measure, "_peaks", {})
    x = np.ones((2, 24), np.float32)
    report = _measure.profile(functions | {"__memory_peak": no_memory}, tvm.cpu(), "main", [x])
    assert "Peak GB/s could not be measured: out of memory." in report.table()
    assert "FMA peak (%)" in report.calls[0] and "Memory peak (%)" not in report.calls[0]
    assert "<circle" in report.html() and "<polyline" not in report.html()


def test_json_csv_and_trace():
    report = profile_two_layers()
    again = Report.from_json(report.json())
    assert vars(again) == vars(report)
    assert json.loads(report.json())["calls"][0]["Count"] == {"count": 1}

    times = [call["Duration (us)"].microseconds for call in report.calls]
    rows = list(csv.DictReader(io.StringIO(report.csv())))
    assert [float(row["Duration (us)"]) for row in rows] == times
    events = json.loads(report.chrome_trace())["traceEvents"]
    assert [(event["ph"], event["dur"]) for event in events] == [("X", time) for time in times]
    assert ODD_NAME in rows[1]["Sources"] and ODD_NAME in events[1]["args"]["Sources"]


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"calls": [{"Count": {"count": "1"}}]}', '{"calls": [{"a": {"b": 1}}]}'],
)
def test_other_json_is_refused(text):
    with pytest.raises(InvalidInputError, match="not the JSON of a Report"):
        Report.from_json(text)


def test_a_trace_needs_the_start_of_each_call():
    with pytest.raises(InvalidInputError, match="needs the metric 'Start"):
        Report([{"Name": "add", "Duration (us)": Duration(1)}], {}, {}).chrome_trace()


def test_table():
    def call(name, time):
        times = {"Duration (us)": Duration(time), "Percent": Percent(time / 20)}
        return {"Name": name, "Count": Count(1), **times}

    report = Report([call("a", 300), call("b\x1b", 500), call("a", 1000)], {}, {})
    assert str(report).splitlines() == [
        "Name   Duration (us)  Percent  Count  Sources",
        "a            1,300.0     65.0      2",
        "b\\x1b          500.0     25.0      1",
        "Sum          1,800.0     90.0      3",
    ]
    plain = report.table(sort=False, aggregate=False, col_sums=False)
    assert [line.split()[1] for line in plain.splitlines()[1:]] == ["300.0", "500.0", "1,000.0"]


def test_a_call_with_no_launches():
    model = make_model([helper.make_node("Identity", ["x"], ["y"])], {"x": ("int8", [2])}, ["y"])
    report = machine(compiled(lambda: model)).profile("main", np.ones(2, np.int8))
    assert report.calls == []
    assert "Whole call" in report.table() and "Whole call" in report.html()


def test_names_stay_data_in_the_page():
    page = profile_two_layers().html()
    assert page.isascii() and "<script" not in page and "<img" not in page
    assert "&lt;/script&gt;" in page


def test_tvmc(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    compiled(two_layers).export_library("model.so")
    run = ["run", "model.so", "--input-shapes", "x:[6,24]"]
    assert tvmc([*run, "--profile"]) == 0
    out = capsys.readouterr().out
    assert "GFLOP/s" in out and 'MatMul "first"' in out

    files = ["--profile-json", "p.json", "--profile-trace", "t.json", "--profile-html", "p.html"]
    assert tvmc([*run, *files]) == 0
    assert "GFLOP/s" not in capsys.readouterr().out
    assert_two_layers(Report.from_json(Path("p.json").read_text()), 6)
    assert len(json.loads(Path("t.json").read_text())["traceEvents"]) == 2
    assert 'id="roofline"' in Path("p.html").read_text()

    assert tvmc([*run, "--profile-html", "nowhere/p.html"]) == 1
    assert "nowhere/p.html: No such file" in capsys.readouterr().err
