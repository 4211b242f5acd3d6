"""The people and models that provenance names."""

from collections import Counter
from collections.abc import Iterable

from annotation.formats.values import person_key
from annotation.models import Project, Routing


class Names:
    """Reloads on a miss, since someone may join or apply a k while an export is read."""

    def __init__(self, project: Project, pseudonyms: bool) -> None:
        self.project, self.pseudonyms = project, pseudonyms
        self._people: dict[int | None, str] = {None: ""}
        self._models: dict[int | None, str | None] = {None: None}
        self._routings: dict[int, tuple[str | None, float]] = {}

    def person(self, member_id: int | None) -> str:
        if member_id not in self._people:
            self._people.update(self._read_people())
        return self._people[member_id]

    def machine(
        self, routing_id: int | None, run_id: int | None
    ) -> tuple[str | None, float | None]:
        """The model and k that sent an item to its queue, or else the model that scored it."""
        if routing_id is None:
            if run_id not in self._models:
                self._models.update(self.project.runs.values_list("id", "model"))
            return self._shown(self._models[run_id]), None
        if routing_id not in self._routings:
            routings = Routing.objects.filter(type__project=self.project)
            self._routings = {
                pk: (m, k) for pk, m, k in routings.values_list("id", "run__model", "k")
            }
        model, k = self._routings[routing_id]
        return (self._shown(model), k) if model else (None, None)

    def _shown(self, model: str | None) -> str | None:
        return model and public_model_name(model)

    def _read_people(self) -> Iterable[tuple[int, str]]:
        seen: Counter[str] = Counter()
        for number, member in enumerate(self.project.members.order_by("id"), 1):
            name = member.name
            if self.pseudonyms:
                name = f"{'simulated' if member.is_simulated else 'annotator'}-{number}"
            key = person_key(name)
            seen[key] += 1
            # Two people with one name must not become one when the file is imported.
            yield member.pk, name if seen[key] == 1 else f"{name} ({seen[key]})"


def public_model_name(model: str) -> str:
    """A model in a folder goes by the folder's name: the server's paths are nobody's business."""
    is_path = model.startswith(("/", "~", ".")) or "\\" in model
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] if is_path else model
