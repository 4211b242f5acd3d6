from django.db import models

from annotation.jobs.models import Job
from annotation.projects.models import Member, Project


class Upload(models.Model):
    """Files that wait for their import to be confirmed and done."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="uploads")
    # The kind of job that imports it.
    job_kind = models.CharField(max_length=40, default="import")
    # Within ARGUMARK_HOME. The files in it are numbered in the order of `file_names`.
    folder = models.CharField(max_length=100)
    file_names = models.JSONField(default=list)
    options = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(name.partition("/")[0] for name in self.file_names))
