import argparse

import pytest

from vidence.cli import evaluate
from vidence.datasets.formats.med_trials import write_detections, write_thresholds
from vidence.datasets.formats.runs import write_xml_run
from vidence.errors import InputError
from vidence.tables.sheets import read_table


@pytest.fixture
def scored(tmp_path):
    def run(*arguments):
        parser = argparse.ArgumentParser()
        evaluate.add_arguments(parser)
        assert evaluate.run(parser.parse_args([*map(str, arguments), "--output", str(tmp_path / "out.csv")])) == 0
        table = read_table(tmp_path / "out.csv", ["AP"])
        name, *measures = table.columns
        return {cells[name]: {column: float(cells[column] or "nan") for column in measures} for _, cells in table.rows}

    return run


@pytest.mark.parametrize(
    ("expected", "run", "qrels", "options"),
    [
        ("out.test.aq", "results.test", "qrels.test", []),
        ("out.test.aqc", "results.trunc", "qrels.test", []),
        ("out.test.aqcM", "results.trunc", "qrels.test", ["--depth", 100]),
        ("out.test.aql", "results.test", "qrels.rel_level", ["--level", 2]),
    ],
)
def test_equals_trec_eval(data, scored, expected, run, qrels, options):
    folder = data / "trec-eval"
    theirs = {(m, topic): value for m, topic, value in map(str.split, (folder / expected).read_text().splitlines())}
    ours = scored(folder / run, folder / qrels, *options)
    names = {"AP": "map", "infAP": "infAP", "relevant": "num_rel", "retrieved": "num_ret", "found": "num_rel_ret"}
    assert list(ours) == ["301", "302", "303", "all"]
    for topic, row in ours.items():
        assert {name: round(row[name], 4) for name in names} == {n: float(theirs[m, topic]) for n, m in names.items()}


def test_equals_nist_med_scoring(data, scored):
    ours = scored(
        *(f"{data}/med-scoring/MTest.derivSys.{name}.csv" for name in ("sys.detect", "ref")),
        f"--trials={data}/med-scoring/MTest.derivSys.sys.index.csv",
        f"--thresholds={data}/med-scoring/MTest.derivSys.sys.thresh.csv",
    )
    del ours["all"]
    assert {
        e: (round(r["actual NDC"], 4), round(r["minimum NDC"], 4), round(100 * r["AP"], 1)) for e, r in ours.items()
    } == {
        "Blue": (10.8187, 0.9512, 52.5),
        "Green": (10.8934, 0.8679, 67.3),
        "Purple": (11.9584, 1.2548, 32.0),
        "Red": (10.9780, 0.9020, 62.4),
    }


def test_xml_run_with_unanswered_unjudged_and_empty_topics(tmp_path, scored, capsys):
    write_xml_run(tmp_path / "run.xml", {"38": {"a": 3, "b": 2, "c": 1}, "40": {"a": 1}, "7": {"a": 1}}, "me")
    (tmp_path / "qrels").write_text("1038 0 b 1\n1038 0 z 1\n1039 0 a 1\n1040 0 a 0\n")
    assert scored(tmp_path / "run.xml", tmp_path / "qrels")["all"]["AP"] == 0.125
    printed = capsys.readouterr()
    assert [line.split()[::4] for line in printed.out.splitlines()] == [
        ["topic", "AP"], ["1038", "0.2500"], ["1039", "0.0000"], ["1040", "-"], ["all", "0.1250"],
    ]  # fmt: skip
    assert printed.err == "Not answered by the run, and counted as 0: '1039'.\nNot judged, and left out: '7'.\n"


def test_med_trials_without_a_score_are_misses(tmp_path, scored):
    (tmp_path / "Ref.csv").write_text("TrialID,Targ\n1.E1,y\n2.E1,y\n3.E1,n\n1.E2,y\n2.E2,n\n")
    write_detections(tmp_path / "me.detection.csv", {"E1": {"1": 0.9, "3": 0.5}})
    write_thresholds(tmp_path / "me.threshold.csv", {"E1": 0.5})
    rows = scored(tmp_path / "me.detection.csv", tmp_path / "Ref.csv")
    assert [[rows[event][name] for name in ("AP", "actual NDC", "minimum NDC")] for event in ("E1", "E2")] == [
        [0.5, 0.5, 0.5],
        [0, 1, 1],
    ]


def test_faults(tmp_path, scored):
    with pytest.raises(InputError, match=r"run: No such file.*\n.*qrels: No such file"):
        scored(tmp_path / "run", tmp_path / "qrels")
    (tmp_path / "run").write_text("1 Q0 a 1 1 t")
    (tmp_path / "qrels").write_text("2 0 a 1")
    with pytest.raises(InputError, match=r"answers '1', but .* judges '2'"):
        scored(tmp_path / "run", tmp_path / "qrels")
    with pytest.raises(InputError, match="would overwrite an input"):
        scored(tmp_path / "out.csv", tmp_path / "Ref.csv")
