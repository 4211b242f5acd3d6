"""The people and models that provenance names."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from itertools import count
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation.corpus.formats.values import person_key
from annotation.labelling.models import Adjudication, Judgment
from annotation.labelling.scores.models import Routing
from annotation.projects.models import Member, Project
from annotation.questions.defaults import DEFAULT_GUIDELINES, DEFAULT_TYPES
from annotation.questions.options import MAX_NAME, Option
from annotation.questions.spec import OPTION_LISTS, Spec

LOCAL_MODEL, NO_NAME = "a local model", "(name)"
DEFAULT_LINES = {line for body in DEFAULT_GUIDELINES.values() for line in body.split("\n")}
DEFAULT_SPECS = {each.spec for each in DEFAULT_TYPES}
SHORTEST_NAME = 3
# Words that names are often made of, and which point to nobody.
ROLE_WORDS = {"annotator", "adjudicator", "coder", "rater", "simulated", "the"}


def authors(project: Project) -> QuerySet[Member]:
    """Those who have answered or decided."""
    judged, decided = (
        Exists(rows.filter(member=OuterRef("pk")))
        for rows in (Judgment.given, Adjudication.objects)
    )
    return project.members.filter(judged | decided)


class Names:
    """Reloads on a miss, since someone may join or apply a k while an export is read."""

    def __init__(self, project: Project, pseudonyms: bool) -> None:
        self.project, self.pseudonyms = project, pseudonyms
        self._people: dict[int | None, str] = {None: ""}
        self._simulated: set[int] = set()
        self._models: dict[int | None, str | None] = {None: None}
        self._routings: dict[int, tuple[str | None, float | None]] = {}

    def person(self, member_id: int | None) -> str:
        if member_id not in self._people:
            self._people.update(self._read_people())
        return self._people[member_id]

    def is_simulated(self, member_id: int | None) -> bool:
        self.person(member_id)
        return member_id in self._simulated

    def machine(
        self, routing_id: int | None, run_id: int | None
    ) -> tuple[str | None, float | None]:
        """The model and k that sent an item to its queue, or else the model that scored it."""
        if routing_id is None:
            if run_id not in self._models:
                runs = self.project.runs.values_list("id", "model")
                self._models.update((pk, self.model(model)) for pk, model in runs)
            return self._models[run_id], None
        if routing_id not in self._routings:
            routings = Routing.objects.filter(type__project=self.project)
            self._routings = {
                pk: (self.model(model), k) if model else (None, None)
                for pk, model, k in routings.values_list("id", "run__model", "k")
            }
        return self._routings[routing_id]

    def model(self, model: str) -> str:
        """The server's paths are nobody's business, and a folder may be named after its owner."""
        if not (model.startswith(("/", "~", ".")) or "\\" in model or model.count("/") > 1):
            return self._without_names(model) if "/" in model else model
        return LOCAL_MODEL if self.pseudonyms else re.split(r"[/\\]", model.rstrip("/\\"))[-1]

    def guideline(self, body: str) -> str:
        """With pseudonyms, the team's names are taken out of the lines that the team wrote."""
        return "\n".join(
            line if line in DEFAULT_LINES else self._without_names(line)
            for line in body.split("\n")
        )

    def spec(self, spec: Spec) -> Spec:
        """The same for options, span labels and ends. Their keys stay, and their names distinct."""
        if not self.pseudonyms or spec in DEFAULT_SPECS:
            return spec
        numbers = count(1)

        def hidden(name: str) -> str:
            if (plain := self._without_names(name)) == name:
                return name
            return f"{plain[: MAX_NAME - 4]} {next(numbers)}"

        def option(each: Option) -> Option:
            return each._replace(name=hidden(each.name), former_names=())

        parts: dict[str, Any] = {}
        for part, value in ((each.name, getattr(spec, each.name)) for each in fields(spec)):
            if part in OPTION_LISTS and not (part == "options" and spec.is_binary):
                parts[part] = tuple(map(option, value))
            elif isinstance(value, str) and part != "default":
                parts[part] = hidden(value)
        return replace(spec, **parts)

    def headers(self, columns: Iterable[str]) -> dict[str, str]:
        """What a pseudonymous file calls each column. `quality (Ann)` is one annotator's own."""
        members = self.project.members.values_list("name", "id")
        pseudonyms = {person_key(name): self.person(pk) for name, pk in members}
        listed = self.project.imports.order_by("id").values_list("outcome__annotators", flat=True)
        # Someone who only gave ratings is no member.
        for name in (name for names in listed for name in names or ()):
            pseudonyms.setdefault(person_key(name), f"rater-{len(pseudonyms) + 1}")

        def header(column: str) -> str:
            for bracket in re.finditer(r" \((?=(.+)\)$)", column):
                if pseudonym := pseudonyms.get(person_key(bracket[1])):
                    return f"{column[: bracket.end()]}{pseudonym})"
            return column

        return {column: header(column) for column in columns}

    def _without_names(self, text: str) -> str:
        if not (self.pseudonyms and self._team_names):
            return text
        # A quotation is the corpus's own text, which is published anyway.
        pattern = rf"(“[^“”]*”)|(?<![^\W_])(?:{self._team_names})(?![^\W_])"
        return re.sub(pattern, lambda found: found[1] or NO_NAME, text)

    @cached_property
    def _team_names(self) -> str:
        """A pattern for each name as it is stored, and for each of its words as a proper noun."""
        people = self.project.members.filter(is_simulated=False, is_participant=False)
        rows = people.values_list("name", "user__username", "user__email")
        names = {name for row in rows for name in row if name}
        words = (word for name in names for word in re.findall(r"[^\W\d_]+", name.split("@")[0]))
        names |= {word[0].upper() + word[1:] for word in words}
        telling = (
            name
            for name in names
            if len(name) >= SHORTEST_NAME and not name.isdigit() and name.lower() not in ROLE_WORDS
        )
        return "|".join(map(re.escape, sorted(telling, key=len, reverse=True)))

    def _read_people(self) -> Iterable[tuple[int, str]]:
        seen: Counter[str] = Counter()
        members = list(self.project.members.order_by("id"))
        self._simulated = {member.pk for member in members if member.is_simulated}
        # For someone whose first answer arrives while the export is read.
        spare = count(max((member.pseudonym or 0 for member in members), default=0) + 1)
        for member in members:
            name = member.name
            if self.pseudonyms:
                number = member.pseudonym or next(spare)
                name = f"{'simulated' if member.is_simulated else 'annotator'}-{number}"
            key = person_key(name)
            seen[key] += 1
            # Two people with one name must not become one when the file is imported.
            yield member.pk, name if seen[key] == 1 else f"{name} ({seen[key]})"
