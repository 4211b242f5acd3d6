"""Keeping the sentences in annotation true to their debates. Callers hold the league's lock."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.common.batches import batches
from annotation.common.files.limits import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS
from annotation.corpus.formats.rows import id_from
from annotation.corpus.models import Derivation, Proposition
from annotation.projects.models import Project
from skill.debates.models import Debate, SentDebate
from skill.debates.queries.debates import side_names
from skill.formats.cells import NAMES
from skill.stats.features import cut_as_before, sentences_of

MAX_SENT_DEBATES = 2_000


class Sentence(NamedTuple):
    turn: int
    number: int
    side: int
    text: str

    @property
    def place(self) -> str:
        """With the text's hash, since an import may replace the text of a debate that was sent."""
        return f"{self.turn}:{self.number}:{id_from(self.text)[:8]}"


def sentences_in(debate: Debate) -> Iterator[Sentence]:
    for turn, (side, text) in enumerate(debate.transcript.turns if debate.transcript else [], 1):
        for number, sentence in enumerate(sentences_of(text), 1):
            if len(sentence) <= MAX_TEXT_CHARACTERS:
                yield Sentence(turn, number, side, sentence)


def sentences_to_send(debate: Debate, stored: Mapping[str, int]) -> Iterator[Sentence]:
    """A turn that was sent keeps the cuts that it had, whatever the splitter would do today."""
    assert debate.transcript is not None
    rows = (Proposition.stored.filter(pk__in=batch) for batch in batches(stored.values()))
    texts = {pk: text for batch in rows for pk, text in batch.values_list("pk", "text")}
    sent = defaultdict(list)
    for place, pk in stored.items():
        turn, number, _ = place.split(":")
        sent[int(turn)].append((int(number), texts[pk]))
    for turn, group in groupby(sentences_in(debate), lambda each: each.turn):
        side, text = debate.transcript.turns[turn - 1]
        kept = cut_as_before(text, sorted(sent[turn]))
        yield from [Sentence(turn, number, side, words) for number, words in kept] or group


def speaker_names(debate: Debate) -> list[str]:
    """A turn is known only by its side, so a team's sentences have the team as their speaker."""
    return [name[:MAX_NAME_CHARACTERS] for name in side_names(debate)]


def sentence_id(sent_as: int, sentence: Sentence) -> str:
    return f"debate:{sent_as}:{sentence.place}"


def sent_numbers(project: Project) -> dict[int, int]:
    """For each debate that was sent, the number in its sentences' ids."""
    sent = SentDebate.objects.filter(debate__project=project)
    return {pk: sent_as or pk for pk, sent_as in sent.values_list("debate", "sent_as")}


def follow_debates(project: Project, debate_ids: Iterable[int]) -> None:
    """Give the sentences of these debates the speakers that the debates have now."""
    numbers = sent_numbers(project)
    if chosen := [pk for pk in debate_ids if pk in numbers]:
        stored = stored_sentences(project)
        for debate in _whole(project, chosen):
            _follow(debate, list(stored[numbers[debate.pk]].values()))


def adopt_sentences(project: Project, debate_ids: Sequence[int]) -> None:
    """A debate that is back, or whose text was corrected, gets the sentences that were sent."""
    numbers = sent_numbers(project)
    in_use = set(numbers.values())
    orphans = {n: own for n, own in stored_sentences(project).items() if n not in in_use}
    holders = defaultdict(list)
    for number, own in orphans.items():
        for place in set(map(_unnumbered, own)):
            holders[place].append(number)
    unsent = [pk for pk in debate_ids if pk not in numbers] if orphans else []
    if len(unsent) > MAX_SENT_DEBATES:
        return  # too many to split into sentences now; each is looked at when it is sent
    for debate in _whole(project, unsent):
        places = [_unnumbered(sentence.place) for sentence in sentences_in(debate)]
        shared = Counter(n for place in places for n in holders.get(place, ()) if n in orphans)
        for number, count in shared.most_common(1):
            if 2 * count > len(orphans[number]) or count == len(places):
                SentDebate.objects.create(debate=debate, sent_as=number)
                _follow(debate, list(orphans.pop(number).values()))


def _unnumbered(place: str) -> str:
    """One cut that differs changes the number of every later sentence in its turn."""
    turn, _, digest = place.split(":")
    return f"{turn}:{digest}"


def _whole(project: Project, ids: Sequence[int]) -> Iterator[Debate]:
    for batch in batches(ids, 100):
        found: QuerySet[Debate] = project.debates.filter(pk__in=batch, has_text=True)
        yield from found.select_related("transcript", *NAMES).order_by("position")


def stored_sentences(project: Project) -> dict[int, dict[str, int]]:
    """The propositions' ids, by the number that their debate was sent as and their place in it."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    sent = Proposition.stored.filter(
        project=project, external_id__regex=r"^debate:[0-9]+:[0-9]+:[0-9]+:[0-9a-f]+$"
    )
    sent = sent.filter(external_id__startswith="debate:")
    for pk, external_id in sent.values_list("pk", "external_id").iterator(5_000):
        _, number, place = external_id.split(":", 2)
        found[int(number)][place] = pk
    return found


def _follow(debate: Debate, ids: list[int]) -> None:
    """Sentences of a turn that has been replaced keep the side that they had."""
    assert debate.transcript is not None
    sentences = [each for batch in batches(_with_derived(ids)) for each in _propositions(batch)]
    turns = {str(number): turn for number, turn in enumerate(debate.transcript.turns, 1)}
    sides = {
        number: NAMES[turn.side]
        for each in sentences
        if (turn := turns.get(number := each.extra.get("turn"))) and each.text in turn.text
    }
    speakers = dict(zip(NAMES, speaker_names(debate), strict=False))
    changed = []
    for each in sentences:
        side = sides.get(each.extra.get("turn")) or each.extra.get("side")
        speaker = speakers.get(side, each.speaker)
        extra = each.extra | {"debate": debate.external_id, "side": side}
        if (speaker, extra) != (each.speaker, each.extra):
            each.speaker, each.extra = speaker, extra
            changed.append(each)
    Proposition.objects.bulk_update(changed, ["speaker", "extra"], 200)


def _propositions(ids: Sequence[int]) -> QuerySet[Proposition]:
    return Proposition.objects.filter(pk__in=ids).only("text", "speaker", "extra")


def _with_derived(ids: list[int]) -> set[int]:
    """Also what an admin has made of them by merging, splitting or rewording."""
    found, latest = set(ids), set(ids)
    while latest:
        steps = (Derivation.objects.filter(origin__in=batch) for batch in batches(latest))
        latest = {pk for step in steps for pk in step.values_list("proposition", flat=True)} - found
        found |= latest
    return found
