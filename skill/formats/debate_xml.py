"""DebateXML, the archive of one tournament that Tabbycat exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from annotation.common.files.limits import MAX_NESTING, MEGABYTE
from annotation.common.files.report import location
from annotation.common.files.sources import Source
from skill.formats.records import BadDebate, DebateRecord, Outcome, person_key
from skill.formats.sides import JudgeRecord, SideRecord, SpeakerRecord

MAX_ARCHIVE_BYTES = 32 * MEGABYTE
MAX_ELEMENTS = 500_000
ROOT = re.compile(rb"\W*(?:<[?!][^>]*>\s*)*<tournament\b")
NO_TEAMS = "Debates whose ballot was not confirmed name no teams, and are left out."


def is_debate_xml(source: Source) -> bool:
    # Without its NULs, UTF-16 reads as ASCII.
    head = source.head(4096).replace(b"\0", b"")
    return source.name.lower().endswith(".xml") or bool(ROOT.match(head))


def read_archive(source: Source) -> Iterator[tuple[int, DebateRecord | str]]:
    """Each debate with its line: its record, or why it cannot be used."""
    root = _Tree(source).read()
    if root.tag != "tournament" or root.find("round/debate") is None:
        raise source.refusal(
            "this XML is not a DebateXML archive with debates: "
            "that has <tournament>, then <round>, then <debate>."
        )
    archive = _Archive(root, root.get("name", "").strip() or source.name.rsplit(".", 1)[0])
    for number, round in enumerate(root.iterfind("round"), 1):
        for debate in round.iterfind("debate"):
            line = int(debate.attrib[_Tree.LINE])
            if debate.find("side") is None:
                source.report.warn(NO_TEAMS, location(source.name, line))
                continue
            try:
                yield line, archive.record(debate, round.get("name") or f"Round {number}")
            except BadDebate as problem:
                yield line, str(problem)


class _Tree(TreeBuilder):
    """Keeps to the limits while it grows, and notes the line of each debate."""

    LINE = " line"  # no attribute in a file can have this name

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source, self._count, self._depth = source, 0, 0
        self._reader = DefusedXMLParser(target=self, forbid_dtd=True)

    def read(self) -> Element:
        self._source.check_size(MAX_ARCHIVE_BYTES)
        try:
            self._reader.feed(self._source.path.read_bytes().lstrip(b" \t\r\n"))
            return self._reader.close()
        except DefusedXmlException:
            cause = "it declares a document type or entities, which no DebateXML archive does."
        except (ParseError, LookupError, ValueError) as error:
            cause = f"it is not well-formed XML ({error}). Export it again."
        raise self._source.refusal(cause)

    def start(self, tag: Any, attributes: dict[Any, Any], /) -> Element:
        self._count, self._depth = self._count + 1, self._depth + 1
        if self._count > MAX_ELEMENTS or self._depth > MAX_NESTING:
            raise self._source.refusal(
                f"it has more than {MAX_ELEMENTS:,} elements, or more than {MAX_NESTING} levels."
            )
        if tag == "debate":
            attributes[self.LINE] = str(self._reader.parser.CurrentLineNumber)
        return super().start(tag, attributes)

    def end(self, tag: Any, /) -> Element:
        self._depth -= 1
        return super().end(tag)


class _Archive:
    def __init__(self, root: Element, name: str) -> None:
        self._name, self._short = name, root.get("short") or name
        self._teams = {team.get("id"): team for team in root.iterfind("participants/team")}
        self._judges = {each.get("id"): each.get("name") for each in root.iter("adjudicator")}
        self._motions = {motion.get("id"): _text(motion) for motion in root.iterfind("motion")}
        self._people = _people(root)
        self._full_size = max(len(_speeches(side)) for side in [*root.iter("side"), root])
        # By team, who last spoke for it.
        self._spoke: dict[str | None, list[str]] = {}

    def record(self, debate: Element, round: str) -> DebateRecord:
        given = debate.findall("side")
        if len(given) not in (1, 2, 4):
            raise BadDebate(f"it has {len(given)} sides, and a debate has two or four.")
        counted = [
            b for side in given for b in side.iterfind("ballot") if not _is(b.get("ignored"))
        ]
        scorers = {judge for ballot in counted for judge in _judges_of(ballot)}
        sides = [self._side(side, scorers) for side in given]
        record = DebateRecord(
            instigator=sides[0].name,
            contender=sides[1].name if len(sides) > 1 else "",
            # Every Tabbycat site numbers its debates from D1.
            id=f"{self._short[:100]}/{debate.get('id')}" if debate.get("id") else "",
            event=self._name,
            round=round,
            topic=self._motions.get(debate.get("motion", ""), ""),
            is_forfeit=any(_is(side.get("forfeit")) for side in given) and len(given) > 1,
        )
        ballots = {} if record.is_forfeit or len(given) == 1 else _ballots(given)
        votes = _decide(record, ballots, debate.get("chair")) if len(given) == 2 else {}
        record.sides = tuple(_placed(sides, ballots) if len(given) == 4 and ballots else sides)
        # Trainees are in the room, but on no ballot.
        judges = [judge for panel in ballots for judge in panel] or _judges_of(debate)
        record.judges = tuple(
            JudgeRecord(name, votes.get(judge))
            for judge in judges
            if (name := self._judges.get(judge))
        )
        return record.tidy(is_bye=len(given) == 1)

    def _side(self, side: Element, scorers: set[str]) -> SideRecord:
        key, speeches = side.get("team"), _speeches(side)
        if key and key not in self._teams:
            raise BadDebate(f"the team “{key[:40]}” is not among the participants.")
        team = self._teams.get(key or "", Element("team"))
        speakers = list(speeches) or [each.get("id", "") for each in team.iterfind("speaker")]
        if not speeches and len(speakers) > self._full_size:  # a squad with reserves
            speakers = self._spoke.get(key, speakers)
        if len(speeches) == self._full_size > 0:
            self._spoke[key] = speakers
        if unknown := [speaker for speaker in speakers if speaker not in self._people]:
            raise BadDebate(f"the speaker “{unknown[0][:40]}” is not among the participants.")
        people = tuple(
            self._people[speaker]._replace(points=_points(speeches.get(speaker, []), scorers))
            for speaker in speakers
        )
        name = team.get("name") or team.get("code") or " & ".join(each.name for each in people)
        return SideRecord(name, people)


def _people(root: Element) -> dict[str, SpeakerRecord]:
    schools = {each.get("id"): _text(each) for each in root.iterfind("institution")}
    teams = {each: team.get("name", "") for team in root.iter("team") for each in team}
    people = {
        each: SpeakerRecord(
            _text(each), schools.get(each.get("institutions", "").split(" ")[0], "")
        )
        for each in root.iter("speaker")
    }
    # Two ids are two people, such as the “Speaker 1” of two swing teams.
    namesakes = Counter(person_key(name, school) for name, school, _ in people.values())
    return {
        each.get("id", ""): person._replace(institution=teams.get(each, ""))
        if namesakes[person_key(person.name, person.institution)] > 1
        else person
        for each, person in people.items()
    }


def _speeches(side: Element) -> dict[str, list[Element]]:
    """By speaker. A reply is marked on half the scale, so its marks are left out."""
    found: dict[str, list[Element]] = {}
    for speech in side.iterfind("speech[@speaker]"):
        own = found.setdefault(speech.attrib["speaker"], [])
        own += [] if _is(speech.get("reply")) else [speech]
    return found


def _points(speeches: list[Element], scorers: set[str]) -> float | None:
    marks = [
        mark
        for speech in speeches
        for ballot in speech.iterfind("ballot")
        if not (scorers and _judges_of(ballot) and scorers.isdisjoint(_judges_of(ballot)))
        if (mark := _number(ballot.text)) is not None
    ]
    return round(fmean(marks), 4) if marks else None


# By the judges who share them, a ballot for each side.
Ballots = dict[tuple[str, ...], list[Element]]


def _ballots(sides: list[Element]) -> Ballots:
    """Tabbycat marks a dissent as ignored if its scores do not count. It is still a vote."""
    found: Ballots = defaultdict(list)
    for side in sides:
        for number, ballot in enumerate(side.iterfind("ballot")):
            if _is(ballot.get("minority")) or not _is(ballot.get("ignored")):
                found[tuple(sorted(_judges_of(ballot))) or (f" {number}",)].append(ballot)
    if any(len(ballots) != len(sides) for ballots in found.values()):
        raise BadDebate("a judge’s ballot is missing for one of its sides, or is there twice.")
    return {panel: ballots for panel, ballots in found.items() if _merits(ballots)}


def _merits(ballots: list[Element]) -> list[float]:
    """The higher, the better: by rank, else by advancing, else by score. Empty if unfilled."""
    ranks = [-rank for each in ballots if (rank := _number(each.get("rank"))) is not None]
    words = [float(_is(b.text)) for b in ballots if _text(b).lower() in ("true", "false")]
    scores = [score for each in ballots if (score := _number(each.text)) is not None]
    whole = [each for each in (ranks, words, scores) if len(each) == len(ballots)]
    return next((each for each in whole if len(set(each)) > 1), [])


def _decide(record: DebateRecord, ballots: Ballots, chair: str | None) -> dict[str, int]:
    """State the winner of two sides, and give each judge's vote."""
    picks = {panel: int((m := _merits(each))[1] > m[0]) for panel, each in ballots.items()}
    votes = {judge: pick for panel, pick in picks.items() for judge in panel}
    first, second = map(list(picks.values()).count, (0, 1))
    majority = {picks[panel] for panel, b in ballots.items() if not _is(b[0].get("minority"))}
    winner = votes.get(chair or "") if first == second else int(second > first)
    if len(majority) == 1:
        [winner] = majority
    if picks:
        record.stated = {0: Outcome.INSTIGATOR, 1: Outcome.CONTENDER, None: Outcome.TIE}[winner]
    if len(picks) > 1:
        record.scores, record.is_panel = (float(first), float(second)), True
    return votes


def _placed(sides: list[SideRecord], ballots: Ballots) -> list[SideRecord]:
    """Tabbycat ranks a room in an elimination round 1, 1, 2, 2, which says only who advances."""
    totals = [sum(own) for own in zip(*map(_merits, ballots.values()), strict=True)]
    levels = sorted(set(totals), reverse=True)
    pairs = zip(sides, totals, strict=True)
    if len(levels) == 2:
        return [side._replace(advances=total == levels[0]) for side, total in pairs]
    if len(levels) < len(sides):
        raise BadDebate("its ballots neither rank the four teams nor say who advances.")
    return [side._replace(rank=levels.index(total) + 1) for side, total in pairs]


def _judges_of(element: Element) -> list[str]:
    return element.get("adjudicators", "").split()


def _text(element: Element) -> str:
    """Its own, without that of an element inside it, such as a motion's info slide."""
    return " ".join("".join([element.text or "", *(each.tail or "" for each in element)]).split())


def _is(value: str | None) -> bool:
    """The schema has “true” and “1”, and older versions of Tabbycat write “True”."""
    return (value or "").strip().lower() in ("true", "1")


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        if abs(number := float(text or "")) < 1e9:
            return number
    return None
