"""The support pairs whose two ends are labelled."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from annotation.errors import Refusal
from annotation.models import Link, Project
from annotation.queries.analyses.arrays import Ids, JsonList, corpus_version, ids_in
from annotation.queries.analyses.labels import Labels
from annotation.stats.analyses import OTHER, ClaimsByPremises, claims_by_premises, main_types


@dataclass(frozen=True)
class SupportPairs:
    keys: list[str]
    link_ids: Ids
    claim_types: Ids
    premise_types: Ids
    # Pairs with an end that lacks a final label for some type, which is then not its main type.
    unfinished: int
    # Labelled or not.
    in_corpus: int

    def analysis(self) -> ClaimsByPremises:
        return claims_by_premises(self.claim_types, self.premise_types, self.keys)

    def behind(self, claim: str, premise: str) -> Ids:
        keys = [*self.keys, OTHER]
        if claim not in keys or premise not in keys:
            raise Refusal(f"A main type is one of: {', '.join(keys)}.")
        fits = (self.claim_types == keys.index(claim)) & (self.premise_types == keys.index(premise))
        return np.sort(self.link_ids[fits])


def support_pairs(project: Project, labels: Labels, finished_only: bool = False) -> SupportPairs:
    every = _support_links(project, corpus_version(project))
    pairs = every[:, (every[1:] < labels.size).all(axis=0)]
    is_started = labels.has_any[pairs[1:]].all(axis=0)
    is_finished = labels.has_all[pairs[1:]].all(axis=0)
    ids, claims, premises = pairs[:, is_started & is_finished if finished_only else is_started]
    main = main_types(labels.is_yes, labels.keys)
    unfinished = int((is_started & ~is_finished).sum())
    return SupportPairs(labels.keys, ids, main[claims], main[premises], unfinished, every.shape[1])


@lru_cache(maxsize=4)
def _support_links(project: Project, version: object) -> Ids:
    """Three rows: the ids of the links, of their claims and of their premises."""
    links = Link.objects.filter(premise__project=project, kind=Link.Kind.SUPPORT)
    lists = links.aggregate(ids=JsonList("id"), to=JsonList("claim"), of=JsonList("premise"))
    return np.array([ids_in(each) for each in lists.values()])
