"""The test shots' rankings and judgements in TRECVID's files."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from vidence.concepts.evaluation import JudgedShots, Truth
from vidence.datasets.formats.runs import QRELS_TOPIC_OFFSET, Qrels, write_trec_run, write_xml_run
from vidence.metrics.ranking import trec_order

SUBMISSION_DEPTH = 2000


def topic_table(test: JudgedShots, numbers: Mapping[str, int]) -> pd.DataFrame:
    """Each judged concept's number in XML runs, and its topic in the other files. By default they count from 1."""
    numbers = numbers or {concept: column + 1 for concept, column in test.columns.items()}
    rows = [(concept, n, str(n + QRELS_TOPIC_OFFSET)) for concept, n in numbers.items() if concept in test.truths]
    return pd.DataFrame(rows, columns=["concept", "number", "topic"])


def write_runs(folder: Path, test: JudgedShots, topics: pd.DataFrame, depth: int | None) -> None:
    """<run>.txt for trec_eval, and <run>.xml."""
    depth = depth or SUBMISSION_DEPTH
    for run in test.runs:
        rankings = []
        for concept in topics.concept:
            scores = test.scores(run, concept)
            best = trec_order(test.names, scores, depth)
            rankings.append(dict(zip(test.names[best].tolist(), scores[best].tolist(), strict=True)))
        write_trec_run(folder / f"{run}.txt", dict(zip(topics.topic, rankings, strict=True)), run)
        write_xml_run(folder / f"{run}.xml", dict(zip(map(str, topics.number), rankings, strict=True)), run, depth)


def qrels_of(test: JudgedShots, topics: pd.DataFrame) -> Qrels:
    """NIST's own, or the annotation with a stand-in for each relevant shot that could not be scored."""

    def annotated(truth: Truth) -> dict[str, int]:
        unscored = {f"unscored_{n + 1}": 1 for n in range(truth.unscored)}
        return dict(zip(test.names.tolist(), truth.judgements.tolist(), strict=True)) | unscored

    pairs = zip(topics.topic, topics.concept, strict=True)
    return {topic: dict(test.qrels.get(concept) or annotated(test.truths[concept])) for topic, concept in pairs}
