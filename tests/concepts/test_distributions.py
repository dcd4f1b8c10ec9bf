import shutil

import numpy as np
import pytest
import yaml
from scipy.io import loadmat, savemat
from support.concepts import run_jobs, write_trecvid
from support.workflow import ROOT, Project, read_csv

from vidence.concepts.exchange.matlab import read_model
from vidence.concepts.model import ConceptModel
from vidence.concepts.runs import Runs
from vidence.datasets.formats.runs import read_qrels, read_trec_run, read_xml_runs
from vidence.errors import InputError
from vidence.learn.kernel_scoring import score_detectors
from vidence.metrics.ranking import inferred_average_precision
from vidence.pipeline.engine.outputs import read_output


def shipped(name, folder, data):
    """The example config as it ships, but for its placeholder folder."""
    text = (ROOT / "config" / f"{name}.yaml").read_text().replace("../data/", f"{data}/")
    return Project(folder, yaml.safe_load(text))


def scores_of(project, dataset):
    return read_output(project.folder / f"work/{dataset}/concept_runs.npz", Runs)


@pytest.fixture(scope="module")
def trecvid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trecvid")
    write_trecvid(folder / "data")
    project = shipped("trecvid", folder, folder / "data")
    project.config["concepts"]["export"] = True
    assert run_jobs(project) == {"keyframes": 21, "detectors": 6}
    return project


@pytest.fixture
def released(trecvid, tmp_path):
    """The two years' exports as one distribution."""
    for year in (2005, 2006):
        exported = trecvid.folder / f"results/trecvid_{year}/concepts/columbia374"
        shutil.copytree(exported, tmp_path / "data/columbia374", dirs_exist_ok=True)
    (tmp_path / "data/trecvid").symlink_to(trecvid.folder / "data/trecvid")
    return shipped("columbia374", tmp_path, tmp_path / "data")


def test_2006_is_judged_by_infap_of_its_run_file(trecvid):
    folder = trecvid.folder / "results/trecvid_2006/concepts"
    run, qrels = (
        read_trec_run(folder / "runs/fusion.txt"),
        read_qrels(trecvid.folder / "data/trecvid/feature.qrels.tv06"),
    )
    aps = {row["concept"]: float(row["ap"]) for row in read_csv(folder / "ap.csv") if row["run"] == "fusion"}
    for concept, topic in (("Car", "1030"), ("Sports", "1001")):
        assert aps[concept] == inferred_average_precision([qrels[topic][shot] for shot in run[topic]])
    assert list(read_xml_runs(folder / "runs/fusion.xml")["fusion"]["30"]) == list(run["1030"])
    runs = scores_of(trecvid, "trecvid_2006")
    rows = (runs.subshots.video == "TRECVID2006_1") & (runs.subshots.shot == "shot1_2")
    assert runs.subshots.start[rows].tolist() == [2, 3]
    assert run["1030"]["shot1_2"] == runs.scores["fusion"][rows, 0].max()


@pytest.mark.slow
def test_videos_with_the_shot_reference_give_the_keyframes_subshots(trecvid, tmp_path):
    project = shipped("trecvid", tmp_path, trecvid.folder / "data")
    project.config["datasets"] = {"tv": project.config["datasets"]["trecvid_2005"] | {"keyframes": None}}
    run_jobs(project)
    assert project.table("concepts/subshots.csv") == trecvid.table("concepts/subshots.csv")


@pytest.mark.parametrize("models", ["train", "released"])
def test_an_exported_tree_gives_the_same_scores(trecvid, released, models):
    for dataset in released.config["datasets"].values():
        dataset["models"] = models
    assert run_jobs(released).get("detectors", 0) == (6 if models == "train" else 0)
    ours, again = scores_of(trecvid, "trecvid_2006"), scores_of(released, "columbia374_2006")
    unseen = ours.subshots.split != "train"
    for name, scores in ours.scores.items():
        assert again.scores[name][unseen] == pytest.approx(scores[unseen], abs=1e-5)
    model = ConceptModel.load(next(released.folder.glob("results/columbia374_2006/concepts/*model")))
    with pytest.raises(InputError, match="released features"):
        next(model.score_video("any.mp4"))


def test_section_4_6_gives_subshot_ave(released):
    folder = released.folder / "data/columbia374/TRECVID2006"
    programs = (folder / "lists/trecvid2006_test.pat").read_text().split()
    assert len(programs) == 3
    for program in programs:
        *parts, average = (
            np.loadtxt(folder / f"scores/Car/subshot_{name}/{program}.res", comments="%", usecols=1)
            for name in ("edh", "gbr", "gcm", "ave")
        )
        assert np.mean(parts, axis=0) == pytest.approx(average, abs=1e-8)


def test_libsvm_gives_the_exported_scores(released, tmp_path):
    svmutil = pytest.importorskip("libsvm.svmutil")
    folder = released.folder / "data/columbia374/TRECVID2005"
    stored = loadmat(folder / "models/Car/subshot_edh/model.mat", simplify_cells=True)
    model = stored["model"]
    lines = ["svm_type c_svc", "kernel_type rbf", f"gamma {model['Parameters'][3]}", "nr_class 2"]
    lines += [f"total_sv {model['totalSV']:.0f}", f"rho {model['rho']}", "label {:.0f} {:.0f}".format(*model["Label"])]
    lines += ["nr_sv {:.0f} {:.0f}".format(*model["nSV"]), "SV"]
    for weight, vector in zip(model["sv_coef"], model["SVs"].toarray(), strict=True):
        lines.append(f"{weight} " + " ".join(f"{n}:{value}" for n, value in enumerate(vector, 1)))
    (tmp_path / "libsvm").write_text("\n".join(lines) + "\n")
    X = (np.loadtxt(folder / "features/subshot_edh/TRECVID2005_1.edh", comments="%") - stored["mu"]) / stored["sigma"]
    values = svmutil.svm_predict([], X.tolist(), svmutil.svm_load_model(str(tmp_path / "libsvm")), "-q")[2]
    exported = np.loadtxt(folder / "scores/Car/subshot_edh/TRECVID2005_1.res", comments="%", usecols=0)
    assert np.ravel(values) == pytest.approx(exported, abs=1e-4)


def test_a_model_whose_first_label_is_negative_scores_the_same(released, tmp_path):
    path = released.folder / "data/columbia374/TRECVID2005/models/Car/subshot_gbr/model.mat"
    stored = {name: value for name, value in loadmat(path).items() if not name.startswith("_")}
    for name in ("Label", "sv_coef", "rho"):
        stored["model"][0, 0][name][...] *= -1
    savemat(tmp_path / "flipped.mat", stored)
    models = [read_model(str(file), "gbr") for file in (path, tmp_path / "flipped.mat")]
    scores = [score_detectors([svm], vectors, vectors) for svm, _, vectors in models]
    assert (scores[0] == scores[1]).all()
    with pytest.raises(InputError, match="225 dimensions"):
        read_model(str(path), "gcm")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("annotation/Car/TRECVID2005_142.ann", "2_NRKF_1", "9_RKF", r"142.ann, line 2: the subshot is 'shot142_9_RKF'"),
        ("features/subshot_edh/TRECVID2005_142.edh", "2_NRKF_2", "9_RKF", r"142.edh, line 3: the subshot is"),
        ("features/subshot_gbr/TRECVID2005_142.gbr", "% shot142_1", "7 % shot142_1", r"142.gbr, line 1: expected 48"),
    ],
)
def test_rows_that_disagree_are_named(released, file, old, new, message):
    path = released.folder / "data/columbia374/TRECVID2005" / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        run_jobs(released)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["trecvid", "columbia374"])
def test_the_example_configs_run_in_snakemake(trecvid, released, name):
    project = shipped(name, released.folder / "run", (trecvid if name == "trecvid" else released).folder / "data")
    if name == "columbia374":
        project.config["datasets"]["columbia374_2006"]["models"] = "released"
        project.config["concepts"]["export"] = True
    project.run()
    assert project.work_done()["detectors"] == 6
    for year in (2005, 2006):
        folder, first = project.folder / f"results/{name}_{year}", trecvid.folder / f"results/trecvid_{year}"
        assert (folder / "concepts/ap.csv").read_bytes() == (first / "concepts/ap.csv").read_bytes()
        assert (folder / "concepts/figures/ap.fusion.png").exists()
    assert "Nothing to be done" in project.run()


def test_runs_that_need_pictures_are_refused_before_any_job(released):
    released.config["concepts"]["runs"] = ["A_CL5_5", "A_CL3_3"]
    with pytest.raises(InputError, match=r"`concepts\.runs`: A_CL3_3 cannot run on released features"):
        run_jobs(released)
    assert not (released.folder / "work").exists()
    released.config["concepts"]["runs"] = "A_CL5_5"
    run_jobs(released)
    assert {"A_CL6_6", "A_CL5_5"} < {row["run"] for row in released.table("concepts/ap.csv")}


@pytest.mark.slow
def test_keyframes_alone_serve_every_run_but_the_last(trecvid, tmp_path):
    project = shipped("trecvid", tmp_path, trecvid.folder / "data")
    project.config["datasets"] = {"stills": project.config["datasets"]["trecvid_2005"] | {"videos": None}}
    project.config["concepts"]["runs"] = "A_CL1_1"
    with pytest.raises(InputError, match="A_CL1_1 cannot run without several frames of each subshot"):
        run_jobs(project)
    project.config["concepts"]["runs"] = "A_CL2_2"
    assert run_jobs(project)["keyframe_words"] == 18
    assert {"pyramid", "A_CL4_4", "A_CL2_2"} < {row["run"] for row in project.table("concepts/ap.csv")}
