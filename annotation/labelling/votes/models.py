from django.db import models

from annotation.questions.models import PropositionType


class VoteFit(models.Model):
    """Dawid-Skene's latest model of a question's workers. Labels are derived from it."""

    type = models.OneToOneField(PropositionType, models.CASCADE, related_name="+")
    # Keys and member ids, in the order of the arrays. A member that is gone is never looked up.
    options = models.JSONField()
    members = models.JSONField()
    # Packed: see `stats.Model`.
    priors = models.BinaryField()
    confusion = models.BinaryField()
    fitted_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Fit {self.pk}"
