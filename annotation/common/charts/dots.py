"""Dots with their intervals. Every row is named and all are in ink, so grey print loses nothing."""

from collections.abc import Sequence

from annotation.common.charts import svg
from annotation.common.charts.axes import number_axis
from annotation.common.charts.chart import (
    Chart,
    ChartTable,
    Series,
    also_for_phones,
    known,
)

ROW, HEADING = 20, 28


@also_for_phones
def dot_chart(
    title: str,
    panels: Sequence[Series],
    *,
    category_label: str,
    value_label: str,
    value_format: str = ".1%",
    width: int = svg.WIDTH,
) -> Chart:
    """A panel for each series, headed by its name, with a row for each of its `x`.

    The panels share one axis, which includes zero. A value with no interval is an open dot.
    """
    rows = [
        [(str(name), panel.cell(row, value_format)) for row, name in enumerate(panel.x or ())]
        for panel in panels
    ]
    names, cells = ([row[side] for panel in rows for row in panel] for side in (0, 1))
    # Ticks are round numbers, and need no more digits than a whole percent unless they are close.
    extent = [0, *(value for panel in panels for value in panel.extent())]
    is_coarse = value_format.endswith("%") and max(extent) - min(extent) > 0.05
    axis = number_axis(extent, value_format[:-2] + "0%" if is_coarse else value_format)
    # A phone has no room for words beside the dots, so there they stand above them.
    is_narrow = width < svg.WIDTH
    names_width, cells_width = svg.text_width(names, 210), svg.text_width(cells) * 0.9
    left, right = (
        (18.0, width - 18.0) if is_narrow else (names_width + 20, width - cells_width - 24)
    )
    pitch = ROW + 14 * is_narrow
    bottom = 4 + pitch * len(names) + HEADING * sum(bool(panel.name) for panel in panels)

    def across(number: float) -> float:
        return left + axis.fraction(number) * (right - left)

    drawing, top = svg.canvas(title, width, bottom + 44), 4.0
    ticks = axis.ticks_within(right - left)
    for panel, lines in zip(panels, rows, strict=True):
        if panel.name:
            heading = svg.text(drawing, 0, top + 17, panel.name, "start", "chart-ink", width * 0.9)
            heading.set("font-weight", "bold")
            top += HEADING
        starts = [top + pitch * (row + 1) - ROW for row in range(len(lines))]
        grid = [(y + 3, ROW - 6) for y in starts] if is_narrow else [(top, pitch * len(lines))]
        for number, _ in ticks:
            path = "".join(f"M{across(number):.1f} {y:.1f}v{length}" for y, length in grid)
            svg.stroke(drawing, path, "chart-grid" if number else "chart-muted")
        for row, ((name, cell), start) in enumerate(zip(lines, starts, strict=True)):
            y = start + ROW / 2
            line, room = (y - 15, width - cells_width - 8) if is_narrow else (y, names_width)
            svg.text(drawing, 0, line, name, "start", "chart-ink", room)
            svg.text(drawing, width, line, cell, "end")
            if interval := panel.interval(row):
                low, high = map(across, interval)
                whisker = f"M{low:.1f} {y - 3:.1f}v6m0-3H{high:.1f}m0-3v6"
                svg.stroke(drawing, whisker, "chart-ink", 1.2)
            if known(value := panel.values[row]):
                fill = "currentColor" if interval else "none"
                dot = svg.add(drawing, "circle", "chart-ink", cx=across(value), cy=y, r=3.2)
                dot.attrib |= {"fill": fill, "stroke": "currentColor", "stroke-width": "1.2"}
        top += pitch * len(lines)
    svg.stroke(drawing, svg.through([(left, bottom), (right, bottom)]), "chart-muted")
    for number, label in ticks:
        svg.text(drawing, across(number), bottom + 12, label, "middle")
    svg.axis_title(drawing, (left + right) / 2, bottom + 33, value_label)

    table = [
        [f"{panel.name}: {name}" if panel.name else name, cell]
        for panel, lines in zip(panels, rows, strict=True)
        for name, cell in lines
    ]
    return Chart(title, drawing, ChartTable([category_label, value_label], table))
