from sys import intern

from django.db import models

from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from skill.formats.cells import Cells


class DebateImport(models.Model):
    """Until it is finished it has no project, and only holds the transcripts read so far."""

    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="debate_imports")
    file_name = models.CharField(max_length=255)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    result = models.JSONField(default=dict)
    # What taking it back restores: see `skill.importing.actions.taking_back`.
    undo = models.JSONField(default=dict)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    taken_back_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.file_name


class ImportedFile(models.Model):
    """What a file said, so that its next version changes only what has changed in the file."""

    debate_import = models.ForeignKey(DebateImport, models.PROTECT, related_name="files")
    name = models.CharField(max_length=255)
    # It holds just a few debates of a longer file, such as corrections.
    is_partial = models.BooleanField(default=False)
    # Made from the debates that version 0.1.0 stored, which kept no files.
    is_rebuilt = models.BooleanField(default=False)
    # One for each row. A debate that is deleted stays here, so that no version brings it back.
    debate_ids = models.JSONField()
    fields = models.JSONField()
    # The cells of each row by `fields`, with null for one that the row does not have.
    rows = models.JSONField()

    def __str__(self) -> str:
        return self.name

    @property
    def cells(self) -> list[Cells]:
        return [
            {
                name: intern(cell)
                for name, cell in zip(self.fields, row, strict=True)
                if cell is not None
            }
            for row in self.rows
        ]
