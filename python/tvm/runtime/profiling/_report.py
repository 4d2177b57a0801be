"""A profile, and the forms that it can take."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from tvm.error import InvalidInputError
from tvm.runtime.profiling import _metrics as m
from tvm.runtime.profiling._metrics import Metrics
from tvm.runtime.profiling._page import page
from tvm.runtime.profiling._rows import by_kernel, sum_of
from tvm.runtime.profiling._table import table


class Report:
    """One call of a model. docs/profiling.md lists the metrics.

    `calls` has a row for each launch, `device_metrics` the whole call's time and the peaks of its
    device, and `arena` a row for each tensor in scratch memory.
    """

    def __init__(
        self,
        calls: Sequence[Metrics],
        device_metrics: Mapping[str, Metrics],
        configuration: Metrics,
        arena: Sequence[Metrics] = (),
    ) -> None:
        self.calls = list(calls)
        self.device_metrics = dict(device_metrics)
        self.configuration = dict(configuration)
        self.arena = list(arena)

    def __str__(self) -> str:
        return self.table()

    def table(self, sort: bool = True, aggregate: bool = True, col_sums: bool = True) -> str:
        """`sort` puts the slowest first, and `aggregate` joins the launches of each kernel."""
        calls, devices = self._plain()
        rows = by_kernel(calls, devices) if aggregate else calls
        if sort:
            rows = sorted(rows, key=lambda row: -row.get(m.DURATION, 0))
        total = sum_of(calls, devices) if col_sums else None
        return table(rows, total, devices, m.plain(self.configuration))

    def csv(self) -> str:
        """The calls alone."""
        calls, _ = self._plain()
        text = io.StringIO()
        columns = dict.fromkeys(name for call in calls for name in call)
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(calls)
        return text.getvalue()

    def json(self) -> str:
        return json.dumps(
            {
                "calls": list(map(m.encoded, self.calls)),
                "device_metrics": {name: m.encoded(x) for name, x in self.device_metrics.items()},
                "configuration": m.encoded(self.configuration),
                "arena": list(map(m.encoded, self.arena)),
            }
        )

    @classmethod
    def from_json(cls, s: str) -> "Report":
        try:
            parts = json.loads(s)
            return cls(
                list(map(m.decoded, parts["calls"])),
                {name: m.decoded(x) for name, x in parts["device_metrics"].items()},
                m.decoded(parts["configuration"]),
                list(map(m.decoded, parts.get("arena", ()))),
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InvalidInputError(f"this is not the JSON of a Report: {error!r}") from None

    def chrome_trace(self) -> str:
        """JSON for Perfetto or chrome://tracing, with an event for each launch."""
        calls, _ = self._plain()
        for metric in m.NAME, m.START, m.DURATION:
            if not all(metric in call for call in calls):
                raise InvalidInputError(f"a trace needs the metric {metric!r} of every call")
        events = [
            {
                "name": call.pop(m.NAME),
                "ph": "X",
                "ts": call.pop(m.START),
                "dur": call.pop(m.DURATION),
                "pid": 0,
                "tid": 0,
                "args": call,
            }
            for call in calls
        ]
        return json.dumps({"traceEvents": events, "otherData": m.plain(self.configuration)})

    def html(self) -> str:
        """One page that needs nothing else, with a roofline plot and the arena's layout."""
        calls, devices = self._plain()
        return page(calls, devices, m.plain(self.configuration), list(map(m.plain, self.arena)))

    def _plain(self) -> tuple[list[dict[str, Any]], dict[str, dict[str, Any]]]:
        devices = {name: m.plain(metrics) for name, metrics in self.device_metrics.items()}
        return list(map(m.plain, self.calls)), devices
