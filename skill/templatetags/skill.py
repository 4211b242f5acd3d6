import re
from collections.abc import Iterable, Sequence

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from annotation.common.charts.chart import show
from skill.debates.models import Debater
from skill.debates.queries.names import team_name
from skill.debates.queries.outcomes import DebateView
from skill.stats.features import Piece

register = template.Library()


@register.filter
def shown(value: float | None, spec: str) -> str:
    """A number by a format specification, with a true minus sign and never a signed zero."""
    return show(value if isinstance(value, int | float) else None, spec)


@register.filter
def round_name(name: str) -> str:
    """Reads "7" and the file name "07-round-7" as "Round 7". A name that a person typed stays."""
    if name.isdecimal():
        return f"Round {name}"
    stem = re.fullmatch(r"(?:\d+[-_])?([a-z][a-z\d_-]*)", name)
    return re.sub("[-_]", " ", stem[1]).capitalize() if stem else name


@register.filter
def side_in(side: int | None, view: DebateView) -> str:
    return "" if side is None or side >= len(view.sides) else view.sides[side].name


@register.filter
def team_slug(ids: Iterable[int]) -> str:
    return "-".join(map(str, sorted(ids)))


@register.simple_tag(takes_context=True)
def people_link(context: template.Context, people: Debater | Sequence[Debater]) -> SafeString:
    """To the page of one person, or of the team that several make."""
    people, slug = [people] if isinstance(people, Debater) else people, context["project"].slug
    route = "skill-team" if len(people) > 1 else "skill-debater"
    address = reverse(route, args=[slug, team_slug(person.pk for person in people)])
    return format_html('<a dir="auto" href="{}">{}</a>', address, team_name(people))


@register.filter
def marked(pieces: Iterable[Piece]) -> SafeString:
    """A template's loop would take most of a long debate's time."""
    return mark_safe("".join(map(_marked, pieces)))


def _marked(piece: Piece) -> str:
    # Some sites store a line break in Markdown's way, with a backslash before it.
    text: str = escape(piece.text.replace("\\\n", "\n"))
    if piece.fightin is not None:
        text = f'<mark class="fightin side-{piece.fightin}">{text}</mark>'
    return f'<mark class="hedge">{text}</mark>' if piece.is_hedge else text
