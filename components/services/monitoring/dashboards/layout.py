"""Turns rows of panels into Grafana's JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

_SOURCE = {"type": "prometheus", "uid": "prometheus"}  # As the chart provisions it.
_GRID_WIDTH = 24


@dataclass(frozen=True)
class Panel:
    """One panel of a dashboard."""

    title: str
    # PromQL, or several queries by their legends. A legend names a label as {{label}}.
    queries: str | Mapping[str, str]
    unit: str = "short"

    kind: ClassVar[str]
    height: ClassVar[int] = 8
    instant: ClassVar[bool] = True
    options: ClassVar[Mapping[str, Any]] = {}
    colours: ClassVar[Mapping[str, str]] = {"mode": "fixed", "fixedColor": "blue"}


class Figure(Panel):
    """One number, as of the end of the time range."""

    kind = "stat"
    height = 4


class Bars(Panel):
    """A bar for each series, as of the end of the time range."""

    kind = "bargauge"
    options: ClassVar[Mapping[str, Any]] = {"orientation": "horizontal", "displayMode": "basic"}


class Graph(Panel):
    """A line for each series."""

    kind = "timeseries"
    instant = False
    colours: ClassVar[Mapping[str, str]] = {"mode": "palette-classic"}


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    """Rows of panels under a title, from which the JSON of a Grafana dashboard is made."""

    title: str
    uid: str  # Part of its address. Each is Nebari's, so that bookmarks still work.
    rows: Sequence[Sequence[Panel]]  # A row's panels share its width evenly.
    period: str = "6h"

    def model(self) -> dict[str, Any]:
        panels = enumerate(self._placed(), start=1)
        return {
            "uid": self.uid,
            "title": self.title,
            "schemaVersion": 39,
            "graphTooltip": 1,  # One crosshair for all graphs.
            "time": {"from": f"now-{self.period}", "to": "now"},
            "panels": [{"id": number, **panel} for number, panel in panels],
        }

    def _placed(self) -> Iterator[dict[str, Any]]:
        top = 0
        for row in self.rows:
            width, height = _GRID_WIDTH // len(row), max(panel.height for panel in row)
            for column, panel in enumerate(row):
                place = {"x": column * width, "y": top, "w": width, "h": height}
                yield {"gridPos": place, **_panel(panel)}
            top += height


def _panel(panel: Panel) -> dict[str, Any]:
    queries = {panel.title: panel.queries} if isinstance(panel.queries, str) else panel.queries
    targets = [
        {
            "refId": chr(ord("A") + index),
            "expr": query,
            "legendFormat": legend,
            "instant": panel.instant,
            "range": not panel.instant,
        }
        for index, (legend, query) in enumerate(queries.items())
    ]
    field: dict[str, Any] = {"unit": panel.unit, "min": 0, "color": dict(panel.colours)}
    if panel.unit == "percentunit":
        field["max"] = 1
    return {
        "type": panel.kind,
        "title": panel.title,
        "datasource": _SOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": field, "overrides": []},
        "options": dict(panel.options),
    }
