from django.db import models

from annotation.models.projects import Member, Project
from annotation.models.terms import Split


class CorpusImport(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="imports")
    file_name = models.CharField(max_length=255)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.file_name


class Proposition(models.Model):
    """A unit of text. The text never changes, because spans are code-point offsets into it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="propositions")
    external_id = models.CharField(max_length=255)
    text = models.TextField()
    speaker = models.CharField(max_length=255, blank=True)
    group = models.CharField(max_length=255, blank=True)
    # The file's other columns, by their headers.
    extra = models.JSONField(default=dict, blank=True)
    split = models.CharField(max_length=8, choices=Split, blank=True)
    corpus_import = models.ForeignKey(
        CorpusImport, models.PROTECT, null=True, related_name="propositions"
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "external_id"], name="one_text_per_id")
        ]
        indexes = [models.Index(fields=["project", "split"], name="propositions_by_split")]

    def __str__(self) -> str:
        return self.external_id


class Link(models.Model):
    class Kind(models.TextChoices):
        SUPPORT = "support"
        ATTACK = "attack"
        REPHRASE = "rephrase"

    premise = models.ForeignKey(
        Proposition, models.PROTECT, related_name="links_to_claims", db_index=False
    )
    claim = models.ForeignKey(Proposition, models.PROTECT, related_name="links_from_premises")
    kind = models.CharField(max_length=8, choices=Kind)
    corpus_import = models.ForeignKey(CorpusImport, models.PROTECT, null=True, related_name="links")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["premise", "claim", "kind"], name="one_link_per_pair")
        ]

    def __str__(self) -> str:
        return f"{self.premise_id} {self.kind} {self.claim_id}"
