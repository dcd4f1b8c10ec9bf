"""Concept-based search, as in Section 3.2 of the Columbia374 report.

A shot's score is Σ wᵢ sᵢ over the concepts that the query matched, with 1 - sᵢ for a negated one. The weights sum to 1.
Only those concepts' scores are read, and nothing slow to import is needed until a query is reranked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidence.concepts.index import ConceptIndex
from vidence.concepts.search.indexes import open_indexes
from vidence.concepts.search.query import Lexicon, Match
from vidence.errors import InputError

if TYPE_CHECKING:
    from vidence.concepts.search.rerank import Reranking

TOP = 20


@dataclass(frozen=True)
class MatchedConcept:
    concept: str
    weight: float
    words: str
    """The words of the query that chose it."""
    negated: bool


@dataclass(frozen=True)
class Hit:
    rank: int
    score: float
    """From 0 to 1. It ranks shots, and is not a probability."""
    video: str
    shot: str
    start: float | None
    end: float | None
    keyframe_time: float | None
    """Of the frame that scored best for the concept that adds most. None where a distribution gives no times."""
    path: str
    split: str
    concepts: dict[str, float]
    """Its score for each concept that matched."""
    thumbnail: str | None = None
    """The file that holds the keyframe, where thumbnails were asked for."""


@dataclass(frozen=True)
class SearchResult:
    query: str
    matches: tuple[MatchedConcept, ...]
    unmatched: tuple[str, ...]
    """The words that found no concept."""
    suggestions: tuple[str, ...]
    """Concepts that are spelt like those words."""
    context: tuple[str, ...] = ()
    """The concepts that reranking used, most telling first."""
    hits: tuple[Hit, ...] = ()
    """Best first. Empty if no concept matched."""


class Searcher:
    """An open index, for many queries. The arguments are those of `search`; `index` may also be a ConceptIndex."""

    def __init__(
        self,
        index: str | Path | ConceptIndex | None = None,
        *,
        synonyms: str | Path | None = None,
        split: str | None = None,
    ) -> None:
        indexes = [index] if isinstance(index, ConceptIndex) else open_indexes(index)
        self.index, trained = indexes[0], set(indexes[0].concepts)
        self._homes = [(part, column) for part in indexes for column in range(len(part.concepts))]
        self._scores = [row for part in indexes for row in np.asarray(part.scores)]
        self._lexicon = Lexicon([concept for part in indexes for concept in part.concepts], synonyms)
        named = [f"{c} (by name)" if c in trained else c for part in indexes[1:] for c in part.concepts]
        self.concepts = [*self.index.concepts, *named]
        self.shots = np.arange(len(self.index)) if split is None else np.flatnonzero(self.index.in_splits(split))
        """The rows of the index that are searched."""
        if not len(self.shots):
            splits = ", ".join(sorted({video.split for video in self.index.videos}))
            raise InputError(f"no shot is in the split {split!r}; the index has: {splits}")

    def search(self, query: str, *, top: int = TOP, rerank: "bool | Reranking" = False) -> SearchResult:
        if top < 1:
            raise InputError(f"the number of results must be 1 or more, not {top}")
        matches, unmatched = self._lexicon.match(query)
        named = tuple(MatchedConcept(self.concepts[m.concept], m.weight, m.words, m.negated) for m in matches)
        understood = query, named, tuple(unmatched), tuple(self._lexicon.near(unmatched))
        if not matches:
            return SearchResult(*understood)
        scores, context = self._score(matches, rerank)
        best = np.argsort(-scores, kind="stable")[:top].tolist()
        hits = (self._hit(rank, self.shots[n], float(scores[n]), matches) for rank, n in enumerate(best, 1))
        return SearchResult(*understood, tuple(self.concepts[concept] for concept in context), tuple(hits))

    def scores(self, query: str, *, rerank: "bool | Reranking" = False) -> np.ndarray | None:
        """A score for each of `shots`, or None if no concept matches."""
        matches, _ = self._lexicon.match(query)
        return self._score(matches, rerank)[0] if matches else None

    def _score(self, matches: Sequence[Match], rerank: "bool | Reranking") -> tuple[np.ndarray, list[int]]:
        first = np.zeros(len(self.shots))
        for match in matches:
            scores = self._scores[match.concept][self.shots].astype(np.float64)
            first += match.weight * (1 - scores if match.negated else scores)
        if not rerank:
            return first, []
        from vidence.concepts.search.rerank import Reranking
        from vidence.concepts.search.rerank import rerank as with_context

        settings = rerank if isinstance(rerank, Reranking) else Reranking()
        return with_context(first, self._scores, self.shots, {match.concept for match in matches}, settings)

    def _hit(self, rank: int, row: int, score: float, matches: Sequence[Match]) -> Hit:
        values = {match.concept: float(self._scores[match.concept][row]) for match in matches}
        strongest = max(matches, key=lambda match: (not match.negated, match.weight * values[match.concept]))
        index, column = self._homes[strongest.concept]
        shot = index.shot(row, None if strongest.negated else column)
        start, end, time = (None if np.isnan(t) else t for t in (shot.start, shot.end, shot.keyframe_time))
        concepts = {self.concepts[concept]: value for concept, value in values.items()}
        return Hit(rank, score, shot.video, shot.name, start, end, time, shot.path, shot.split, concepts)


def search(
    query: str,
    index: str | Path | None = None,
    *,
    top: int = TOP,
    rerank: bool = False,
    synonyms: str | Path | None = None,
    split: str | None = None,
) -> SearchResult:
    """The `top` shots for the words of `query`.

    `index` is a data set's results folder, or one index in it; by default, the only one under ./results. `synonyms` is
    a table with the columns `word` and `concept`. `split` keeps to the videos of one split, such as `test`.
    """
    return Searcher(index, synonyms=synonyms, split=split).search(query, top=top, rerank=rerank)
