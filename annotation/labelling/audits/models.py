from django.db import models

from annotation.common.append_only import AppendOnly
from annotation.projects.models import Member
from annotation.questions.models import PropositionType

# An item's place in an audit's random order is below this. A spreadsheet keeps all its digits.
PLACES = 10**14


class AuditStep(AppendOnly):
    """One decision in finishing a question by audit. The newest says where each item belongs.

    An audited item goes to people if its place is below `drawn`, or its p is `k` or more. The
    others are held back and, once the audit is accepted, take the default answer.
    """

    class Kind(models.TextChoices):
        CHOSEN = "chosen"
        DRAWN = "drawn"
        ACCEPTED = "accepted"
        ENDED = "ended"

    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="audit_steps")
    kind = models.CharField(max_length=8, choices=Kind)
    k = models.FloatField()
    drawn = models.BigIntegerField(default=0)
    # Whether draws are annotated, or else reviewed; and the time of one, in reviewed items.
    is_blind = models.BooleanField(default=False)
    draw_cost = models.FloatField(default=1.0)
    guideline_version = models.IntegerField()
    # Why it ended.
    reason = models.CharField(max_length=200, blank=True)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
