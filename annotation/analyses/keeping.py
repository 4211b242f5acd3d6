"""Reading a large project's labels and columns ahead, so that no page has to."""

from django.db import transaction

from annotation.analyses.models import KeptReading
from annotation.analyses.queries.comparisons import group_choice, speaker_choice
from annotation.analyses.queries.kept import collecting
from annotation.analyses.queries.labels import labels_of
from annotation.projects.models import Project

# In propositions. Fewer are read in less time than a page takes to draw.
LARGE_FROM = 20_000


def keep_readings(project: Project) -> None:
    """Call after a change to much of the corpus, with no transaction open."""
    with collecting() as readings:
        if project.propositions.all()[LARGE_FROM - 1 :].exists():
            labels = labels_of(project)
            speaker_choice(project, labels)
            group_choice(project, labels)
    with transaction.atomic():
        project.lock()
        KeptReading.objects.filter(project=project).delete()
        KeptReading.objects.bulk_create(
            KeptReading(project=project, digest=digest, value=value)
            for digest, value in readings.items()
        )
