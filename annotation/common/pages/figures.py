"""How figures are written on every page. These filters need no `load`."""

from django import template

from annotation.common.rounding import rounded_down

register = template.Library()

MISSING = "–"


@register.filter
def number(value: float | None, digits: int = 0) -> str:
    return f"{value:z,.{digits}f}" if isinstance(value, int | float) else MISSING


@register.filter
def percent(fraction: float | None, digits: int = 0) -> str:
    return f"{fraction:z.{digits}%}" if isinstance(fraction, int | float) else MISSING


@register.filter
def percent_down(fraction: float | None) -> str:
    return percent(rounded_down(fraction), 1) if isinstance(fraction, int | float) else MISSING


@register.filter
def percent_typed(fraction: float) -> str:
    """A setting, with as many digits as it was given."""
    return f"{fraction * 100:.10g}%"


@register.filter
def hours(count: float) -> str:
    return duration(count * 3600)


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
