"""What people call the sides of a split, in a table's cells or as folders."""

import re
from collections.abc import Iterable

from vidence.datasets.collection import HELD_OUT, TEST, TRAIN, UNLABELLED

SPLIT_NAMES = {name: name for name in (TRAIN, TEST, UNLABELLED, *HELD_OUT)} | {
    "training": TRAIN,
    "testing": TEST,
    "val": "validation",
    "valid": "validation",
    "unlabeled": UNLABELLED,
}
_KEPT_BACK = ("eval", "evaluation", "holdout", "heldout")
_DEVELOPMENT = ("dev", "devel", "development")
_FILLER = "(?:dataset|data|set|split|subset|part|list|videos?|clips?)"
_DECORATED = re.compile(rf"^{_FILLER}?(.+?){_FILLER}?$")


def split_names(names: Iterable[str]) -> dict[str, str]:
    """The split that each of these names stands for, where it stands for one: `train_set` is `train`.

    Some depend on the others. `eval` is the test where there is no `test`; beside one, it could be either a second
    test or validation, so it is not known. `dev` is the test beside `train` alone, and validation otherwise.
    """
    words = {name: _DECORATED.sub(r"\1", re.sub(r"[\s_.-]", "", name.lower())) for name in names}
    meanings = dict(SPLIT_NAMES)

    def has(split: str) -> bool:
        return any(meanings.get(word) == split for word in words.values())

    if not has(TEST):
        meanings |= dict.fromkeys(_KEPT_BACK, TEST)
    meanings |= dict.fromkeys(_DEVELOPMENT, TEST if has(TRAIN) and not has(TEST) else "validation")
    return {name: meanings[word] for name, word in words.items() if word in meanings}


def has_two_sides(splits: Iterable[str]) -> bool:
    """`train` alone may be a class: the kind that runs on rails."""
    return {TRAIN} < set(splits) - {UNLABELLED}


def mentioned_splits(name: str) -> set[str]:
    """Those that the words of a longer name stand for, as in `train_256` and `Val2017`."""
    return set(split_names(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).values())
