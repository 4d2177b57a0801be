"""A report as one HTML page. It has no script, and its policy forbids scripts and requests."""

from collections.abc import Mapping, Sequence

from tvm.runtime.profiling import _metrics as m
from tvm.runtime.profiling._markup import Markup, element
from tvm.runtime.profiling._plots import arena, roofline
from tvm.runtime.profiling._rows import Row, by_kernel, cell, number_columns, sum_of, summary

_HEAD = Markup("""
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; --faint: #8884; --mark: #3584d6; --roof: #d9622b }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.1em 1.5em }
dd { margin: 0 }
dt, .remark { opacity: 0.75 }
svg { width: 100%; font-size: 12px }
svg text { fill: currentColor; text-anchor: middle }
svg .end { text-anchor: end }
svg .peak { fill: var(--roof) }
line { stroke: var(--faint) }
polyline { fill: none; stroke: var(--roof); stroke-width: 2 }
circle, rect { fill: var(--mark); stroke: Canvas; stroke-width: 0.5 }
circle, .shade1 { fill-opacity: 0.65 }
.shade2 { fill-opacity: 0.4 }
circle:hover, rect:hover { fill: var(--roof); fill-opacity: 1 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 0.3em 0.6em; border-bottom: 1px solid var(--faint); text-align: right }
td { vertical-align: top }
tr > :first-child { text-align: left; width: 45%; min-width: 16em; overflow-wrap: anywhere }
tr:target { background: var(--faint) }
tfoot { font-weight: bold }
details, td .remark { font-size: 12px }
.wide { overflow-x: auto }
</style>
""")

_ABOUT_ROOFLINE = (
    "A circle is a kernel, and its area is its time. Click one to go to its row. FLOPs and bytes "
    "are those of the definition, so a kernel can be above the roof: by Winograd's method, in "
    "integers, or with its data in a cache."
)
_ABOUT_ARENA = (
    "A box is a tensor in scratch memory, from the launch that writes it to the last that reads "
    "it. Point at one for its name. Inputs, outputs and weights are elsewhere."
)


def page(
    calls: Sequence[Row], devices: Mapping[str, Row], configuration: Row, tensors: Sequence[Row]
) -> str:
    rows = sorted(by_kernel(calls, devices), key=lambda row: -row.get(m.DURATION, 0))
    kernels = {f"kernel{rank}": row for rank, row in enumerate(rows)}
    title = f"Profile of {configuration.get(m.FUNCTION, 'a call')}"
    facts = [
        entry
        for heading, line in summary(devices, configuration)
        for entry in (element("dt", heading), element("dd", line))
    ]
    body = [element("h1", title), element("dl", *facts)]
    if plot := roofline(kernels, next(iter(devices.values()), {})):
        body += [element("h2", "Roofline"), _remark(_ABOUT_ROOFLINE), plot]
    if tensors:
        sources = {call[m.LAUNCH]: call[m.SOURCES] for call in calls}
        body += [element("h2", "Arena"), _remark(_ABOUT_ARENA), arena(tensors, sources)]
    body += [element("h2", "Kernels"), _table(kernels, sum_of(calls, devices))]
    head = element("head", _HEAD, element("title", title))
    return "<!DOCTYPE html>\n" + element("html", head, element("body", *body), lang="en") + "\n"


def _table(kernels: Mapping[str, Row], total: Row) -> Markup:
    columns = number_columns(list(kernels.values()))

    def line(row: Row, *description: str, **attributes: str) -> Markup:
        numbers = [element("td", cell(row, column)) for column in columns]
        return element("tr", element("td", *description), *numbers, **attributes)

    header = element("tr", *(element("th", name) for name in ["Kernel and sources", *columns]))
    lines = [
        line(row, row.get(m.NAME, ""), *_sources(row[m.SOURCES]), id=anchor)
        for anchor, row in kernels.items()
    ]
    parts = element("thead", header), element("tbody", *lines), element("tfoot", line(total, "Sum"))
    return element("div", element("table", *parts), class_="wide")


def _sources(sources: Sequence[str]) -> list[Markup]:
    lines = [element("div", each, class_="remark") for each in sources]
    if len(lines) <= 1:
        return lines
    return [lines[0], element("details", element("summary", f"{len(lines) - 1} alike"), *lines[1:])]


def _remark(text: str) -> Markup:
    return element("p", text, class_="remark")
