"""From the words of a query to the concepts that answer it.

Words are compared by their Snowball stems. A concept whose whole name is in the query takes those words from shorter
names; a word that no whole name takes goes to the names that hold it. Each word has one vote, which its concepts share
in proportion to how much of their name was asked for.
"""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import snowballstemmer

from vidence.errors import InputError
from vidence.tables.sheets import read_table

MAX_QUERY_CHARACTERS = 500
_LONGEST_COMPOUND = 4
_NEGATIONS = frozenset({"no", "not", "without", "except"})
_WITHIN_NEGATION = frozenset({"a", "an", "any", "the", "and", "or", "nor"})
_STOP_WORDS = _WITHIN_NEGATION | frozenset(
    re.findall(
        r"\w+",
        "about are as at be been being but by for from has have he her his i in into is it its me more my near of on "
        "one onto over s she some someone something that their them there these they this those to under was were "
        "what when where which while who with clip clips find footage shot shots show showing video videos",
    )
)


class Match(NamedTuple):
    concept: int
    weight: float
    """Its share of the score."""
    words: str
    """The words of the query that chose it."""
    negated: bool
    """It follows `no` or `without`, and counts against a shot."""


class _Name(NamedTuple):
    concept: int
    words: list[str]


class _Candidate(NamedTuple):
    concept: int
    places: frozenset[int]
    share: float
    """Of its name's words, the share that is in the query."""


def words_of(text: str) -> list[str]:
    """In lower case. `Boat_Ship`, `boat-ship` and `BoatShip` give the same words; `USFlag` gives us and flag."""
    text = unicodedata.normalize("NFKC", text)
    spaced = "".join(
        " " + letter if letter.isupper() and _starts_word(text[max(n - 1, 0) : n], text[n + 1 : n + 3]) else letter
        for n, letter in enumerate(text)
    )
    runs = groupby(spaced.casefold(), lambda letter: unicodedata.category(letter)[0] in "LMN")
    return ["".join(letters) for is_word, letters in runs if is_word]


def _starts_word(before: str, after: str) -> bool:
    return before.islower() or (before.isupper() and len(after) == 2 and all(map(str.islower, after)))  # not in `TVs`


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return str(snowballstemmer.stemmer("english").stemWord(unaccented))


class Lexicon:
    """`synonyms` is a table with the columns `word` and `concept`: each row gives a concept one more name."""

    def __init__(self, concepts: Sequence[str], synonyms: str | Path | None = None) -> None:
        self.concepts = list(concepts)
        self._names = [_Name(number, words_of(concept)) for number, concept in enumerate(concepts)]
        if synonyms is not None:
            self._names += self._synonyms(synonyms)

    def match(self, query: str) -> tuple[list[Match], list[str]]:
        """The concepts, weightiest first and negated ones last, and the words that found none."""
        if len(query) > MAX_QUERY_CHARACTERS:
            raise InputError(f"the query is longer than the limit of {MAX_QUERY_CHARACTERS} characters")
        if not (words := words_of(query)):
            raise InputError("the query has no words")
        candidates = set(self._candidates(words))
        whole = _widest([c for c in candidates if c.share == 1])
        taken = {place for candidate in whole for place in candidate.places}
        chosen = whole + _widest([c for c in candidates if c.share < 1 and not c.places <= taken])

        negated, shares = _negated(words, taken), Counter[int]()
        for candidate in chosen:
            shares.update(dict.fromkeys(candidate.places, candidate.share))
        votes: dict[tuple[int, bool], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for concept, places, share in chosen:
            for place in sorted(places):
                votes[concept, place in negated][place] += share / shares[place] / len(shares)
        matches = [
            Match(concept, sum(vote.values()), " ".join(dict.fromkeys(words[place] for place in sorted(vote))), against)
            for (concept, against), vote in votes.items()
        ]
        unmatched = (w for n, w in enumerate(words) if n not in shares and w not in _STOP_WORDS | _NEGATIONS)
        matches.sort(key=lambda match: (match.negated, -match.weight, match.concept))
        return matches, list(dict.fromkeys(unmatched))

    def near(self, words: Iterable[str], count: int = 5) -> list[str]:
        """The concepts that have a name, or a word in one, spelt most like one of `words`."""
        holders = defaultdict(list)
        for name in self._names:
            for word in {"".join(name.words), *name.words} - _STOP_WORDS:
                holders[word].append(self.concepts[name.concept])
        close = [(word, near) for word in words for near in difflib.get_close_matches(word, holders, count, 0.7)]
        close.sort(key=lambda pair: -difflib.SequenceMatcher(None, *pair).ratio())
        return list(dict.fromkeys(concept for _, near in close for concept in holders[near]))[:count]

    def _candidates(self, words: Sequence[str]) -> Iterator[_Candidate]:
        content: dict[str, set[int]] = defaultdict(set)
        compounds: dict[str, set[int]] = defaultdict(set)
        for first, word in enumerate(words):
            if word not in _STOP_WORDS:
                content[_stem(word)].add(first)
            for end in range(first + 1, min(first + _LONGEST_COMPOUND, len(words)) + 1):
                span = words[first:end]
                if span == words or not {span[0], span[-1]} & _STOP_WORDS:  # or `car on` would find a `caron`
                    compounds[_stem("".join(span))].update(n for n in range(first, end) if words[n] not in _STOP_WORDS)
        for concept, name in self._names:
            stems = {_stem(word) for word in name if word not in _STOP_WORDS}
            found = stems & content.keys()
            places = frozenset(place for stem in found for place in content[stem])
            if found and found == stems:
                yield _Candidate(concept, places, 1)
            elif (joined := _stem("".join(name))) in compounds:  # `skydiving` for Sky_Diving, and the reverse
                yield _Candidate(concept, frozenset(compounds[joined] or range(len(words))), 1)
            elif places := frozenset(place for place in places if words[place] not in _NEGATIONS):
                yield _Candidate(concept, places, len(found) / len(stems))

    def _synonyms(self, path: str | Path) -> list[_Name]:
        aliases = {"synonym": "word", "synonyms": "word", "words": "word", "concepts": "concept"}
        table = read_table(path, ("word", "concept"), aliases=aliases)
        known, names, problems = defaultdict(list), [], []
        for name in self._names:
            known["".join(name.words)].append(name.concept)
        for row in table.rows:
            phrases = [words for part in re.split("[|,;]", row.cells["word"]) if (words := words_of(part))]
            cell = row.cells["concept"]
            targets = [cell] if "".join(words_of(cell)) in known else re.split("[|,;]", cell)
            if not phrases or not cell:
                problems.append(f"{table.at(row)}: it needs both a word and a concept")
            for target in filter(None, map(str.strip, targets)):
                if numbers := known.get("".join(words_of(target))):
                    names += [_Name(number, phrase) for number in numbers for phrase in phrases]
                else:
                    hint = "".join(f"; did you mean {near!r}?" for near in self.near(words_of(target), 1))
                    problems.append(f"{table.at(row)}: the index has no concept {target!r}{hint}")
        if problems:
            raise InputError(problems)
        return names


def _widest(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Those whose words are not just some of another's, in a fixed order."""
    covers = {candidate.places for candidate in candidates}
    kept = (c for c in candidates if not any(c.places < cover for cover in covers))
    return sorted(kept, key=lambda c: (c.concept, sorted(c.places), c.share))


def _negated(words: Sequence[str], in_names: set[int]) -> set[int]:
    """A negation reaches to the next stop word that is neither an article nor a conjunction, after its first word."""
    places: set[int] = set()
    start = None
    for place, word in enumerate(words):
        if word in _NEGATIONS and place not in in_names:
            start = place
        elif start is not None and word not in _STOP_WORDS:
            places.add(place)
        elif start is not None and word not in _WITHIN_NEGATION and max(places, default=-1) > start:
            start = None
    return places
