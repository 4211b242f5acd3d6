"""Charts drawn as SVG on the server. Each carries its data as a table. No Django."""

from annotation.common.charts.bars import bar_chart
from annotation.common.charts.chart import Chart, ChartTable, Reference, Series
from annotation.common.charts.dots import dot_chart
from annotation.common.charts.heat import Cell, heat_map
from annotation.common.charts.lines import line_chart, sparkline

__all__ = [
    "Cell",
    "Chart",
    "ChartTable",
    "Reference",
    "Series",
    "bar_chart",
    "dot_chart",
    "heat_map",
    "line_chart",
    "sparkline",
]
