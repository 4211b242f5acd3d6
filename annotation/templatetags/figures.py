"""How figures are written on every page. These filters need no `load`."""

from django import template

register = template.Library()

MISSING = "–"


@register.filter
def number(value: float | None, digits: int = 0) -> str:
    return f"{value:z,.{digits}f}" if isinstance(value, int | float) else MISSING


@register.filter
def percent(fraction: float | None, digits: int = 0) -> str:
    return f"{fraction:z.{digits}%}" if isinstance(fraction, int | float) else MISSING


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
