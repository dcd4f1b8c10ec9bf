"""TREC's files: judgements (qrels), trec_eval runs and TRECVID XML runs."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote
from xml.etree import ElementTree

from vidence.errors import InputError
from vidence.metrics.ranking import trec_order
from vidence.storage import atomic_path, write_text
from vidence.tables.sheets import place, read_bytes, read_lines

Qrels = dict[str, dict[str, int]]
"""Topic -> item -> judgement: positive for relevant, 0 for not relevant, -1 for pooled but not judged."""
Run = dict[str, dict[str, float]]
"""Topic -> item -> score."""
QRELS_TOPIC_OFFSET = 1000
"""TRECVID's qrels add this to the concept numbers of its XML runs."""

_Value = TypeVar("_Value", int, float)
_RESULTS, _RUN, _TOPIC = (f"videoFeatureExtraction{name}" for name in ("Results", "RunResult", "FeatureResult"))


def read_qrels(path: str | Path) -> Qrels:
    """Lines of topic, an unused field, item and judgement."""

    def judgement(fields: Sequence[str]) -> int:
        if len(fields) != 4 or not re.fullmatch(r"[+-]?\d{1,9}", fields[3]):
            raise ValueError
        return int(fields[3])

    return _read_topics(path, judgement, "topic, 0, item and a whole-number judgement")


def read_trec_run(path: str | Path) -> Run:
    """Lines of topic, Q0, item, rank, score and tag. As in trec_eval, only the score decides the order."""

    def score(fields: Sequence[str]) -> float:
        if len(fields) < 6 or math.isnan(value := float(fields[4])):
            raise ValueError
        return value

    return _read_topics(path, score, "topic, Q0, item, rank, a score such as 0.25, and tag")


def write_qrels(path: str | Path, qrels: Mapping[str, Mapping[str, int]]) -> None:
    lines = (
        f"{_field(topic)} 0 {_field(item)} {int(judgement)}\n"
        for topic, judgements in qrels.items()
        for item, judgement in sorted(judgements.items())
    )
    write_text(path, "".join(lines))


def write_trec_run(
    path: str | Path, run: Mapping[str, Mapping[str, float]], tag: str, depth: int | None = None
) -> None:
    """The top `depth` items of each topic, with every digit of their scores."""
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for topic, scores in run.items():
            start, end = f"{_field(topic)} Q0", _field(tag)
            for rank, item in enumerate(ranked_items(scores, depth), 1):
                file.write(f"{start} {_field(item)} {rank} {float(scores[item])!r} {end}\n")


def ranked_items(scores: Mapping[str, float], depth: int | None = None) -> list[str]:
    """Best first, with trec_eval's rule for ties."""
    items = list(scores)
    return [items[index] for index in trec_order(items, list(scores.values()), depth).tolist()]


def read_xml_runs(path: str | Path) -> dict[str, Run]:
    """The runs of a TRECVID submission by system id. An item's score is minus its place in the list."""
    try:
        root = ElementTree.fromstring(read_bytes(Path(path)).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not well-formed XML ({error})") from error
    runs: dict[str, Run] = {}
    problems = []
    for result in _named(root.iter(), _RUN):
        name = result.get("sysId", "").strip()
        if name in runs:
            problems.append(f"{path}: two runs have the sysId {name!r}")
        run = runs[name] = {}
        for topic in _named(result, _TOPIC):
            number = topic.get("fNum", "").strip()
            if not number or number in run:
                problems.append(f"{path}: run {name!r} has a missing or repeated fNum {number!r}")
            scores = run[number] = {}
            for item in _named(topic, "item"):
                shot, rank = item.get("shotId", "").strip(), item.get("seqNum", "").strip()
                if not shot or not rank.isdecimal():
                    problems.append(f"{path}: an item of fNum {number} lacks its shotId or a whole seqNum")
                elif shot in scores:
                    problems.append(f"{path}: fNum {number} lists {shot!r} twice")
                else:
                    scores[shot] = -float(rank)
    if problems or not runs:
        raise InputError(problems or f"{path}: holds no {_RUN} element")
    return runs


def write_xml_run(
    path: str | Path, run: Mapping[str, Mapping[str, float]], system: str, depth: int | None = 2000
) -> None:
    """A TRECVID submission of training type A. The run's topics are concept numbers."""
    root = ElementTree.Element(_RESULTS)
    result = ElementTree.SubElement(root, _RUN, trType="A", sysId=system, priority="1", desc="")
    for topic, scores in run.items():
        items = ElementTree.SubElement(result, _TOPIC, fNum=topic)
        for rank, shot in enumerate(ranked_items(scores, depth), 1):
            ElementTree.SubElement(items, "item", seqNum=str(rank), shotId=shot)
    ElementTree.indent(root)
    write_text(path, '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n")


def _named(elements: Iterable[ElementTree.Element], name: str) -> Iterator[ElementTree.Element]:
    return (element for element in elements if element.tag.rpartition("}")[2] == name)


def _field(text: str) -> str:
    """White space would start a new field and a leading # a comment, so they are written as in a URL."""
    return re.sub(r"\s|^#", lambda match: quote(match[0]), text)


def _read_topics(
    path: str | Path, value_of: Callable[[Sequence[str]], _Value], expected: str
) -> dict[str, dict[str, _Value]]:
    topics: dict[str, dict[str, _Value]] = {}
    problems = []
    for number, line in read_lines(path):
        if line.startswith("#"):
            continue
        fields = line.split()
        try:
            value = value_of(fields)
        except ValueError:
            problems.append(f"{place(path, number)}: expected {expected}, but found {line[:80]!r}")
            continue
        items = topics.setdefault(fields[0], {})
        if fields[2] in items:
            problems.append(f"{place(path, number)}: topic {fields[0]} lists {fields[2]!r} twice")
        items[fields[2]] = value
    if problems or not topics:
        raise InputError(problems or f"{path}: is empty; expected lines of {expected}")
    return topics
