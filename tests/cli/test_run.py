import pytest
from support.workflow import Project

from vidence.cli import main


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """What Snakemake makes of the command that `vidence run` hands it."""
    Project(tmp_path).write()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["vidence"])
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)

    def parse(*options):
        handed = []
        monkeypatch.setattr("snakemake.cli.args_to_api", lambda arguments, _: handed.append(arguments))
        with pytest.raises(SystemExit):
            main(["run", "config.yaml", *options])
        return handed[0] if handed else None

    return parse


@pytest.mark.parametrize(
    "options",
    ["--profile slurm", "--profile=slurm", "--prof slurm", "--pro=slurm/", "--profile=workflow/profiles/slurm"],
)
def test_every_spelling_finds_the_slurm_profile(parsed, options):
    arguments = parsed("--set-resources", "encode:gpu=0", *options.split(), "tables")
    assert (arguments.executor, arguments.cores, list(arguments.targets)) == ("slurm", None, ["tables"])


def test_the_profile_may_come_from_the_environment(parsed, monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "slurm")
    assert (parsed().executor, parsed().cores) == ("slurm", None)


def test_without_a_profile_all_cores_are_used(parsed):
    assert parsed("--profile", "none").cores == parsed().cores >= 1
    assert parsed("--cores=5").cores == 5


def test_a_local_profile_uses_all_cores_unless_it_names_a_number(parsed, tmp_path, monkeypatch):
    every_core = parsed().cores
    (tmp_path / "mine").mkdir()
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "mine")
    for settings, cores in (("keep-going: true", every_core), ("cores: 999", 999)):
        (tmp_path / "mine/config.yaml").write_text(settings)
        assert parsed().cores == parsed("--profile=mine").cores == cores


def test_only_a_profile_of_the_users_hides_ours(parsed, tmp_path):
    (tmp_path / "slurm").mkdir()  # for logs, say
    assert parsed("--profile=slurm").executor == "slurm"
    (tmp_path / "slurm/config.yaml").write_text("cores: 7")
    assert parsed("--profile=slurm").cores == 7


def test_a_mistyped_path_is_not_taken_for_our_profile(parsed):
    assert parsed("--profile", "mistyped/slurm") is None


def test_only_a_second_verbose_is_snakemakes(parsed):
    assert [parsed(*["--verbose"] * times).verbose for times in range(3)] == [False, False, True]


def test_only_the_config_is_asked_for(capsys):
    with pytest.raises(SystemExit):
        main(["run"])
    assert capsys.readouterr().err.endswith("required: config\n")
