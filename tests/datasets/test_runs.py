import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.datasets.formats.runs import (
    ranked_items,
    read_qrels,
    read_trec_run,
    read_xml_runs,
    write_qrels,
    write_trec_run,
    write_xml_run,
)
from vidence.errors import InputError

SCORES = st.dictionaries(st.text('ab<&"é-', min_size=1, max_size=3), st.floats(allow_nan=False), min_size=1)


@given(st.dictionaries(st.sampled_from(["1", "38"]), SCORES, min_size=1))
def test_runs_read_back_with_every_digit_and_in_order(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("runs")
    write_trec_run(folder / "run.txt", run, "tag")
    assert read_trec_run(folder / "run.txt") == run
    write_xml_run(folder / "run.xml", run, "a <b>", depth=2)
    again = read_xml_runs(folder / "run.xml")["a <b>"]
    assert {t: ranked_items(s) for t, s in again.items()} == {t: ranked_items(s)[:2] for t, s in run.items()}


def test_names_with_spaces_match_between_a_run_and_its_qrels(tmp_path):
    write_trec_run(tmp_path / "run", {"#1 dog": {"a b": 1.0, "c": 1.0, "d": 0.5}}, "my run", depth=2)
    write_qrels(tmp_path / "qrels", {"#1 dog": {"a b": 1, "c": -1}})
    assert (tmp_path / "run").read_text() == "%231%20dog Q0 c 1 1.0 my%20run\n%231%20dog Q0 a%20b 2 1.0 my%20run\n"
    assert read_qrels(tmp_path / "qrels") == {"%231%20dog": {"a%20b": 1, "c": -1}}


XML = "<videoFeatureExtractionRunResult><videoFeatureExtractionFeatureResult fNum='1'>{}"
XML += "</videoFeatureExtractionFeatureResult></videoFeatureExtractionRunResult>"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_trec_run, "1 Q0 a 1 nan t\n\n1 Q0 b 2 0,5 t", "row 1: expected.*\n.*row 3: expected"),
        (read_trec_run, "1 Q0 a 1 2 t\n1 Q0 a 2 1 t", "row 2: topic 1 lists 'a' twice"),
        (read_trec_run, "1 0 a 1", "row 1: expected topic, Q0"),
        (read_qrels, "1 Q0 a 1 2 t", "row 1: expected topic, 0"),
        (read_qrels, "# nothing\n", "is empty"),
        (read_xml_runs, "<a>", "not well-formed"),
        (read_xml_runs, "<a/>", "holds no videoFeatureExtractionRunResult"),
        (read_xml_runs, XML.format("<item shotId='a'/>"), "lacks its shotId or a whole seqNum"),
        (read_xml_runs, XML.format("<item shotId='a' seqNum='1'/>" * 2), "lists 'a' twice"),
    ],
)
def test_faults(tmp_path, read, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file")
