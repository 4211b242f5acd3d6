"""What each file is a version of, and so which proposition each of its rows is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from annotation.common.files.plan import EarlierImport, Relation
from annotation.common.files.relations import kind_of, relate
from annotation.common.files.report import Report
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.models import CorpusImport
from annotation.importing.actions.steps.catalogue import (
    Catalogue,
    Numbers,
    Shelf,
)
from annotation.importing.actions.steps.matches import Matches
from annotation.importing.actions.steps.own_ids import OwnIds
from annotation.importing.actions.steps.staging import Stage, StagedFile
from annotation.importing.contents import Contents
from annotation.projects.models import Project

# A file with less of some material is an excerpt, whose order says nothing.
WHOLE_SHARE = 0.6
JOINED = "Files that have the same texts were joined. To keep them apart, import them as new."
SHARING = "Files share some texts, which were kept apart."
OWN_IDS = "The texts are the same, and the ids are not."


@dataclass
class Identified:
    relation: Relation = field(default_factory=Relation)
    missing_rows: int = 0
    moved_rows: int = 0
    # By the id of a row that has none of its own: the id of the stored text that it corrects.
    corrected: dict[str, str] = field(default_factory=dict)
    # An import that had exactly these rows.
    twin: CorpusImport | None = None


def identify(
    project: Project | None, stage: Stage, options: ImportOptions, report: Report
) -> Identified:
    """Rename the staged rows, and stage the positions that they need."""
    standing = project.imports.filter(taken_back_at=None) if project else []
    imports = sorted(standing, key=lambda each: each.pk)
    is_alone = len(stage.files) < 2 and all(len(it.has_ids) < 2 for it in stage.files.values())
    if is_alone and not (project and project.propositions(manager="stored").exists()):
        return Identified(
            relate(stage.records, _all(imports), options.as_new, options.as_version_of)
        )
    return _Identifier(Catalogue(project, stage), imports, stage, options, report).run()


def _all(imports: Sequence[CorpusImport]) -> list[EarlierImport]:
    return [EarlierImport(each.pk, each.file_name, 0, 0) for each in imports]


class _Identifier:
    """A material is known here by its index in `materials`."""

    def __init__(
        self,
        catalogue: Catalogue,
        imports: Sequence[CorpusImport],
        stage: Stage,
        options: ImportOptions,
        report: Report,
    ) -> None:
        self.rows, self.stage, self.report = catalogue, stage, report
        self.files, self.found = list(stage.files.values()), Identified()
        self._take_choice(imports, options)
        self.materials = catalogue.materials(imports)
        self.named_materials = list(filter(self._is_named, range(len(self.materials))))
        scopes = [each.scope for each in self.materials]
        self.by_text = Shelf(scopes, catalogue.gists)
        self.by_row = Shelf(scopes, np.arange(catalogue.stored))
        self.siblings = Shelf(catalogue.of_file if self.files[1:] else [], catalogue.sayings)
        self.matches = Matches(catalogue, stage)
        self.own_ids = OwnIds(self.matches, report)
        # Those that the files are versions of.
        self.versions: set[int] = set()

    def _take_choice(self, imports: Sequence[CorpusImport], options: ImportOptions) -> None:
        twins = [each for each in imports if each.contents.get("digest") == self.stage.digest]
        names = [each.part.name for each in self.files]
        namesakes = [it for it in twins if [p.name for p in Contents.of(it).parts] == names]
        repeated = {each.pk for each in namesakes if each.contents["as_new"]}
        earlier = [replace(each, is_repeated=each.id in repeated) for each in _all(imports)]
        self.named = relate(0, earlier, options.as_new, options.as_version_of).version_of
        self.keeps_apart = options.as_new
        self.is_new = options.as_new and not self.named
        if twins and not self.is_new:
            self.found.twin = (namesakes or twins)[-1]
            self.named = self.named or self.found.twin.pk

    def run(self) -> Identified:
        found, matches = self.found, self.matches
        relations = list(map(self._identify, self.files))
        kinds = (Relation.IN_DOUBT, Relation.VERSION, Relation.NEW)
        found.relation = min(relations, key=lambda it: (kinds.index(it.kind), not it.reason))
        if self.versions:
            earlier = np.concatenate([self.materials[each].rows for each in self.versions])
            missing = set(earlier[~matches.is_taken[earlier]].tolist())
            found.missing_rows = len(missing - self.rows.left_out)
        matches.write()
        found.moved_rows = sum(row < self.rows.stored for row in matches.positions)
        for new, old in matches.corrects.items():
            found.corrected[matches.id_of(new)] = self.rows.ids[old]
        return found

    def _identify(self, file: StagedFile) -> Relation:
        rows = self.rows.of_file[file.number]
        known = self._find_by_id(file, rows[self.rows.has_id[rows]])
        if file.number and not (file.is_map or self.keeps_apart):
            self._join(file, rows)
        self.matches.is_taken[known] = True
        known = known[:0] if file.is_foreign else known[known < self.rows.stored]
        relation, material = self._relate(file, rows, known)
        if material is not None:
            self.versions.add(material)
            self._match(file, self._by_text(file, rows, material, known), material)
            if self._is_whole(file, rows, material):
                file.part.material = self.materials[material].key
                self.matches.put_in_order(rows)
        return relation

    def _find_by_id(self, file: StagedFile, rows: Numbers) -> Numbers:
        if self.is_new:
            self.own_ids.set_apart(file, rows)
        elif len(rows):
            likely = sorted({*self.by_text.likely(rows), *self.named_materials[:1]}, reverse=True)
            named = [self.materials[each] for each in likely if self._is_named(each)]
            self.own_ids.take_suffix(file, rows, named, [self.materials[each] for each in likely])
        return self.own_ids.find(file, rows)

    def _join(self, file: StagedFile, rows: Numbers) -> None:
        """With an earlier file of this import, such as another annotator's."""
        for number in self.siblings.likely(rows, before=file.number):
            other, loose = self.files[number], self.matches.loose(rows)
            like = self.siblings.like(loose, number)
            like = np.sort(like[~np.isin(like, self.matches.same[rows])])
            is_joined_by_id = any(file.has_ids) and 2 * len(loose) < len(rows)
            if other.is_map or is_joined_by_id:
                continue
            shared, stock = self.matches.overlap(loose, like, self.rows.sayings)
            size = len(self.rows.of_file[number])
            kind = kind_of(len(rows), EarlierImport(0, "", size, shared, stock))
            ours, theirs = set(file.part.annotators), other.part.annotators
            are_colleagues = ours and theirs and ours.isdisjoint(theirs)
            where = f"{file.part.name} and {other.part.name}"
            if kind == Relation.VERSION or (are_colleagues and shared > stock):
                self.matches.pair(file, loose, other.part, like, self.rows.sayings)
                self.report.warn(JOINED, where)
            elif kind == Relation.IN_DOUBT:
                self.report.warn(SHARING, where)

    def _relate(
        self, file: StagedFile, rows: Numbers, known: Numbers
    ) -> tuple[Relation, int | None]:
        """With the material that it is a version of. `known` are the rows that its ids name."""
        weighed = self._weigh(file, rows, known)
        likeliest = relate(len(rows), list(weighed.values()))
        candidates = list({each.id: each for each in likeliest.candidates[::-1]}.values())[::-1]
        if self.is_new:
            return Relation(candidates=candidates), None
        ranked = [n for each in likeliest.candidates for n in weighed if weighed[n] is each]
        is_labels = bool(file.part.annotators or self.stage.machine)
        kind, named = likeliest.kind, list(filter(self._is_named, ranked))
        if self.named and len(self.files) == 1:
            kind, ranked = Relation.VERSION, named + self.named_materials
        elif named and kind_of(len(rows), weighed[named[0]]) != Relation.NEW:
            kind, ranked = Relation.VERSION, named
        if not ranked:
            return Relation(), None
        best = ranked[0]
        reason = relate(len(rows), [weighed[best]]).reason
        loose = self._by_text(file, rows, best, known)
        shared, stock = self._overlap(file, loose, best)
        if len(known) > shared or (self.named and kind != Relation.NEW):
            kind = Relation.VERSION
        elif kind == Relation.NEW and is_labels and shared > stock:
            kind = Relation.IN_DOUBT
        elif kind != Relation.NEW and self.rows.has_id[loose].any():
            # Annotators' tools number the same texts anew. Other files may mean their ids.
            kind = kind if is_labels else Relation.IN_DOUBT
            reason = f"{reason} {OWN_IDS}"
        if kind != Relation.VERSION:
            return Relation(kind, None, reason, candidates), None
        version_of = self.named if self._is_named(best) else weighed[best].id
        return Relation(kind, version_of, reason, candidates), best

    def _weigh(self, file: StagedFile, rows: Numbers, known: Numbers) -> dict[int, EarlierImport]:
        """The overlap with each material that has much of the file."""
        weighed = {}
        likely = self.by_text.likely(self.matches.loose(rows)) + self.by_row.likely(known)
        for number in sorted({*likely, *self.named_materials[:1]}):
            material = self.materials[number]
            shared, stock = self._overlap(file, self._by_text(file, rows, number, known), number)
            shared += len(self.by_row.like(known, number))
            is_namesake = any(part.name == file.part.name for _, part in material.versions)
            latest, size = material.versions[-1][0], max(len(material.rows), shared)
            weighed[number] = EarlierImport(
                latest.pk, latest.file_name, size, shared, stock, is_namesake
            )
        return weighed

    def _by_text(self, file: StagedFile, rows: Numbers, material: int, known: Numbers) -> Numbers:
        """Those to be found by their texts: with ids too, if those are new or have shifted."""
        loose = rows[:0] if file.is_map else self.matches.loose(rows)
        has_id = self.rows.has_id[loose]
        shared, _ = self._overlap(file, loose[has_id], material)
        is_shifted, _ = self._overlap(file, self.own_ids.clashing(loose), material)
        return loose if shared > len(known) or is_shifted else loose[~has_id]

    def _overlap(self, file: StagedFile, rows: Numbers, material: int) -> tuple[int, int]:
        if not len(rows):
            return 0, 0
        theirs = self.matches.untaken(file, self.by_text.like(rows, material))
        return self.matches.overlap(rows, theirs, self.rows.gists)

    def _match(self, file: StagedFile, rows: Numbers, material: int) -> None:
        if not len(rows):
            return
        file.is_foreign = False
        self.matches.pair_with(file, rows, self.materials[material])
        # The file may also hold other material, as when two were put together.
        for other in self.by_text.likely(self.matches.loose(rows)):
            rest, size = self.matches.loose(rows), len(self.materials[other].rows)
            earlier = EarlierImport(0, "", size, *self._overlap(file, rest, other))
            is_most = earlier.shared_rows >= WHOLE_SHARE * size
            if is_most and kind_of(len(rest), earlier) == Relation.VERSION:
                self.matches.pair_with(file, rest, self.materials[other])
        self.matches.find_corrections(file, self.materials[material])
        self.own_ids.make_room(file, rows)

    def _is_whole(self, file: StagedFile, rows: Numbers, number: int) -> bool:
        """Rather than a map, an excerpt or a file of labels, which may be in any order."""
        material, ours = self.materials[number], set(file.part.annotators)
        theirs = material.latest.annotators
        is_copy = set(file.part.fields) >= set(material.latest.fields)
        is_copy &= not ours.isdisjoint(theirs) or not (ours or theirs)
        if not is_copy or file.is_map or self.stage.has_placements or self.stage.machine:
            return False
        shared = int((self.matches.same[rows] >= 0).sum())
        shared += len(self.matches.corrects.keys() & rows.tolist())
        is_grown = WHOLE_SHARE * len(rows) <= shared < len(rows)
        return is_grown or shared >= WHOLE_SHARE * len(material.rows)

    def _is_named(self, material: int) -> bool:
        return any(each.pk == self.named for each, _ in self.materials[material].versions)
