import pytest
from support.concepts import PATTERNS, ConceptProject, run_jobs

from vidence.concepts.table2.ingredients import MADE_OF, with_ingredients
from vidence.datasets.formats.runs import read_trec_run
from vidence.errors import InputError


def write_transcript(project, video):
    """It names the concept `spoken`, which no picture shows."""
    scenes = [(start, label) for name, label, start, _ in project.segments if name == video and label in PATTERNS]
    word = "harbour" if (video, "spoken", 0, 6) in project.segments else "street"
    cues = [f"{n}\n00:00:0{start},200 --> 00:00:0{start + 1},800\nthe {word}\n" for n, (start, _) in enumerate(scenes)]
    (project.folder / "data" / f"{video}.srt").write_text("\n".join(cues))


@pytest.mark.slow
def test_the_whole_chain_reaches_every_table_and_edits_redo_little(tmp_path):
    project = ConceptProject(tmp_path, ["train"] * 8 + ["fusion"] * 2 + ["test"] * 4, runs="A_CL1_1")
    project.segments += [(f"v{n:02d}", "spoken", 0, 6) for n in range(0, 14, 2)]
    for row in project.rows[1:]:
        write_transcript(project, row["video"])
    assert "13 of 14 videos have a transcript" in project.run()

    folder, names = tmp_path / "results/small/concepts", with_ingredients(["A_CL1_1"])
    aps = {(row["run"], row["concept"]): float(row["ap"]) for row in project.table("concepts/ap.csv")}
    assert {run for run, _ in aps} == names | {"gcm", "edh", "gbr", "fusion"}
    assert aps["text", "spoken"] == 1
    assert aps["A_CL3_3", "spoken"] > aps["fusion", "spoken"]
    for run in ("pyramid", "emd", *MADE_OF):  # a random order of these 12 shots averages 0.47
        assert sum(aps[run, pattern] for pattern in PATTERNS) / len(PATTERNS) > 0.55
    assert len(project.table("concepts/choices.csv")) == 4 * 4
    page = (folder.parent / "report.html").read_text(encoding="utf-8")
    for name in names:
        assert len(read_trec_run(folder / f"runs/{name}.txt")) == 4
        assert (folder / f"figures/ap.{name}.png").exists()
        assert name in page

    tables = project.tables()
    project.config["jobs"] = {"concepts_per_job": 3, "videos_per_job": 5}
    assert run_jobs(project) == {}
    assert project.tables() == tables
    project.add_scenes("test")
    write_transcript(project, "v14")
    assert run_jobs(project) == {"keyframes": 1, "keyframe_words": 1, "subshot_frames": 1}
    write_transcript(project, "v00")
    assert run_jobs(project) == {"detectors": 4}
    (tmp_path / "data/v03.srt").write_text("1\n00:00:05,000 --> 00:00:01,000\nbackwards\n")
    with pytest.raises(InputError, match=r"v03.srt, line 2: the cue ends before it starts"):
        run_jobs(project)


@pytest.mark.slow
def test_no_transcripts_and_positives_in_one_group_are_told_and_survived(tmp_path, capsys):
    project = ConceptProject(tmp_path, ["train"] * 4 + ["test"], runs="A_CL1_1")
    project.segments += [("v00", "lonely", 0, 6), ("v04", "lonely", 0, 2), ("v01", "rare", 0, 2)]
    project.config["jobs"] = {"concepts_per_job": 1}
    run_jobs(project)
    told = capsys.readouterr().err
    assert "of 'lonely' lie in one group" in told
    assert "A_CL3_3 equals A_CL4_4" in told
    runs = [read_trec_run(tmp_path / f"results/small/concepts/runs/{name}.txt") for name in ("A_CL3_3", "A_CL4_4")]
    assert runs[0] == runs[1]
