"""The transcripts of an import. They are stored as they are read, where nothing sees them yet."""

from collections import defaultdict
from typing import Any

from django.db.models import QuerySet

from annotation.common.errors import Refusal
from annotation.projects.models import Project
from skill.debates.actions.storing import transcript_of
from skill.debates.models import Transcript
from skill.formats.records import DebateRecord
from skill.importing.models import DebateImport

BATCH_CHARACTERS = 8_000_000
BATCH_DEBATES = 2_000


class Texts:
    def __init__(self, project: Project | None, stored: DebateImport) -> None:
        self._stored = stored
        own = Transcript.objects.filter(debate__project=project or 0)
        # A text that the project has is not stored again, unless a second debate needs it.
        self._known = dict(own.values_list("digest", "pk"))
        self._staged: dict[str, list[tuple[int, bool, bool]]] = defaultdict(list)
        self._waiting: list[tuple[Transcript, bool, bool]] = []
        self._waiting_characters = 0

    def stage(self, record: DebateRecord, digest: str) -> None:
        if digest in self._known:
            return
        if transcript := transcript_of(record, debate_import=self._stored, digest=digest):
            self._waiting.append((transcript, bool(record.turns), record.opening_merged))
            self._waiting_characters += sum(len(turn.text) for turn in record.turns)
            self._waiting_characters += 100 * len(record.votes)
        if self._waiting_characters > BATCH_CHARACTERS or len(self._waiting) == BATCH_DEBATES:
            self.flush()

    def flush(self) -> None:
        Transcript.objects.bulk_create([transcript for transcript, *_ in self._waiting])
        for transcript, has_text, is_merged in self._waiting:
            self._staged[transcript.digest].append((transcript.pk, has_text, is_merged))
        self._waiting, self._waiting_characters = [], 0

    def columns(self, digest: str, debate_id: int = 0) -> dict[str, Any]:
        """Those of a debate that is to have the text with this digest."""
        found: tuple[int | None, bool, bool] = (None, False, False)
        if digest:
            found = (
                self._staged[digest].pop()
                if self._staged[digest]
                else self._reuse(digest, debate_id)
            )
        return dict(zip(("transcript_id", "has_text", "opening_merged"), found, strict=True))

    def _reuse(self, digest: str, debate_id: int) -> tuple[int, bool, bool]:
        """The text that this debate once had, or else a copy of another debate's."""
        text = (
            Transcript.objects.filter(former_debate_id=debate_id, digest=digest).first()
            if debate_id
            else None
        )
        if text is None:
            text = Transcript.objects.filter(pk=self._known.get(digest, 0)).first()
            if text is None:
                raise Refusal("A debate was deleted while the files were read. Import them again.")
            text.pk, text.debate_import = None, self._stored
        text.former_debate_id = None
        text.save()
        is_merged = text.is_stored_merged or len(text.counted_turns) < len(text.turns)
        return text.pk, bool(text.turns), is_merged

    def retire(self, transcript: QuerySet[Transcript], debate_id: int) -> None:
        """Keep a text that is replaced, for as long as its debate is there."""
        transcript.update(former_debate_id=debate_id, debate_import=self._stored)
