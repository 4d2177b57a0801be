"""Draws the speeds in the benchmark's JSON as a bar chart."""

import argparse
import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

# The page may be light or dark, so there is no background and every colour is a middle tone.
_INK = "#7a828c"
_ENGINES = {
    "libtvm": ("libtvm", "#2f81f7"),
    "onnxruntime": ("ONNX Runtime", "#9aa1a9"),
    "onnxruntime-optimized": ("ONNX Runtime, optimized", "#666e78"),
    "openvino": ("OpenVINO", "#d9a05b"),
    "torch-compile": ("torch.compile", "#cf7b72"),
    "apache-tvm": ("Apache TVM", "#62a878"),
}

_WIDTH, _HEIGHT = 840, 340
_LEFT, _TOP, _BOTTOM = 42, 92, 312
_GRID_STEP = 0.5
_FONT_SIZE = 13
_LETTER_WIDTH = 7


def draw(report: dict[str, Any]) -> str:
    speeds = {
        model: {engine: figures["speed"] for engine, figures in engines.items()}
        for model, engines in report["models"].items()
    }
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", fill=_INK)
    svg.set("viewBox", f"0 0 {_WIDTH} {_HEIGHT}")
    svg.set("style", f"font: {_FONT_SIZE}px system-ui, sans-serif")
    title = "Speed over ONNX Runtime; higher is faster"
    _add(svg, "title", title)
    _add(svg, "text", title, y=18, font_size=17, font_weight=600)
    _add(svg, "text", f"float32, batch 1, threads: {report['threads']}, {report['cpu']}", y=38)
    _draw_legend(svg, [name for name in _ENGINES if any(name in each for each in speeds.values())])
    _draw_bars(svg, speeds | {"geom. mean": report["mean_speeds"]})
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


def _draw_legend(svg: ElementTree.Element, engines: list[str]) -> None:
    x = 0
    for engine in engines:
        label, colour = _ENGINES[engine]
        _add(svg, "rect", x=x, y=53, width=11, height=11, rx=2, fill=colour)
        _add(svg, "text", label, x=x + 16, y=63)
        x += 40 + _LETTER_WIDTH * len(label)


def _draw_bars(svg: ElementTree.Element, groups: dict[str, dict[str, float]]) -> None:
    highest = max(max(speeds.values()) for speeds in groups.values())
    scale = (_BOTTOM - _TOP) / highest
    for step in range(1 + int(highest / _GRID_STEP)):
        speed = step * _GRID_STEP
        y, opacity = _BOTTOM - speed * scale, 0.8 if speed == 1 else 0.25
        _add(svg, "line", x1=_LEFT, x2=_WIDTH, y1=y, y2=y, stroke=_INK, opacity=opacity)
        _add(svg, "text", f"{speed:g}×", x=_LEFT - 6, y=y + 4, text_anchor="end")

    pitch = (_WIDTH - _LEFT) / len(groups)
    # One bar's width lies between groups.
    width = pitch / (1 + max(map(len, groups.values())))
    for index, (name, speeds) in enumerate(groups.items()):
        middle = _LEFT + (index + 0.5) * pitch
        _add(svg, "text", name, x=middle, y=_BOTTOM + 19, text_anchor="middle")
        for place, (engine, speed) in enumerate(speeds.items()):
            x, height = middle + (place - len(speeds) / 2) * width, speed * scale
            y, (_, colour) = _BOTTOM - height, _ENGINES[engine]
            _add(svg, "rect", x=x + 1, y=y, width=width - 2, height=height, rx=1.5, fill=colour)
            if engine == "libtvm":
                style = {"fill": colour, "font_weight": 600, "text_anchor": "middle"}
                _add(svg, "text", f"{speed:.2f}", x=x + width / 2, y=y - 5, **style)


def _add(svg: ElementTree.Element, tag: str, text: str = "", /, **attributes: object) -> None:
    element = ElementTree.SubElement(svg, tag)
    element.text = text
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), f"{value:.4g}" if type(value) is float else str(value))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--json", type=argparse.FileType(), default="benchmark.json", help="default: %(default)s")
    add("--svg", type=Path, default="docs/benchmark.svg", help="default: %(default)s")
    arguments = parser.parse_args()
    report = json.load(arguments.json)
    if not report["models"]:
        parser.error(f"{arguments.json.name} is from a run without the part models")
    arguments.svg.write_text(draw(report), encoding="utf-8")


if __name__ == "__main__":
    main()
