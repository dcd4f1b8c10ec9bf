"""The words that are spoken during each subshot, or just before or after it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import snowballstemmer
from scipy import sparse

from vidence.concepts.subshots import Subshots
from vidence.datasets.transcripts import Cue

MARGIN_SECONDS = 2.0
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese, each character counts as a word
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")


def spoken_words(subshots: Subshots, cues_of: Callable[[str], Sequence[Cue]]) -> tuple[sparse.csr_array, list[str]]:
    """Subshots x word stems, 1 where one is heard, and the stems in alphabetical order.

    A word counts once, so captions that repeat their last line, or a transcript saved in both formats, change nothing.
    """
    stem = cache(snowballstemmer.stemmer("english").stemWord)
    numbers: dict[str, int] = {}
    heard: list[set[int]] = [set() for _ in range(len(subshots))]
    for video, rows in subshots.by_video().items():
        starts, ends = subshots.start[rows], np.maximum.accumulate(subshots.end[rows])
        if np.isnan(ends).any() or not (cues := cues_of(video)):
            continue
        firsts = np.searchsorted(ends, [cue.start - MARGIN_SECONDS for cue in cues], "right") + rows.start
        lasts = np.searchsorted(starts, [cue.end + MARGIN_SECONDS for cue in cues]) + rows.start
        for cue, first, last in zip(cues, firsts.tolist(), lasts.tolist(), strict=True):
            stems = map(stem, _WORD.findall(unicodedata.normalize("NFKC", cue.text).casefold()))
            words = {numbers.setdefault(word, len(numbers)) for word in stems}
            for row in range(first, last):
                if subshots.end[row] > cue.start - MARGIN_SECONDS:  # a user's subshots may lie within one another
                    heard[row] |= words
    vocabulary = sorted(numbers)
    columns = np.argsort(np.array([numbers[word] for word in vocabulary], np.int64))
    indices = columns[np.array([word for words in heard for word in words], np.int64)]
    entries = np.ones(len(indices), np.float32), indices, np.cumsum([0, *map(len, heard)])
    return sparse.csr_array(entries, (len(subshots), len(vocabulary))).sorted_indices(), vocabulary
