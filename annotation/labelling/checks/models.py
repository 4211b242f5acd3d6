from django.db import models

from annotation.labelling.models import Item
from annotation.questions.models import PropositionType


class KnownAnswer(models.Model):
    """An admin's word that an item's final label is fit to test people with.

    The answer is not copied: it is the item's label as that stands now.
    """

    item = models.OneToOneField(Item, models.PROTECT, related_name="known")
    # The item's, so that asking whether a question has any reads one index.
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="known_answers")
    explanation = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Known answer {self.pk}"
