import subprocess
import time

import pytest
from support.slurm import OPTIONS, one_node_cluster
from support.workflow import Project

pytestmark = pytest.mark.slow


def test_a_cluster_gives_the_local_tables_and_retries_a_cancelled_job_with_more_memory(tmp_path):
    with one_node_cluster(tmp_path / "slurm") as inside:

        def jobs(*states):
            command = [*inside, "squeue", "-h", "-t", ",".join(states), "-o", "%i %k %m %l %T"]
            return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]

        local = Project(tmp_path / "local", videos=18)
        local.run()
        cluster = Project(tmp_path / "cluster", videos=18)
        log = tmp_path / "snakemake.log"
        with log.open("w") as file:
            run = subprocess.Popen([*inside, *cluster.command(*OPTIONS)], stdout=file, stderr=file)
        while not (first := jobs("pending", "running")):
            assert run.poll() is None, log.read_text()
            time.sleep(0.1)
        subprocess.run([*inside, "scancel", first[0][0]], check=True)
        assert run.wait(timeout=900) == 0, log.read_text()
        history = sorted(jobs("all"), key=lambda job: int(job[0]))

    cancelled, retried = (job for job in history if job[1] == first[0][1])
    assert "codebook" in cancelled[1]
    assert cancelled[2:] == ["1002M", "15:00", "CANCELLED"]
    assert retried[2:] == ["2004M", "30:00", "COMPLETED"]
    assert sum(job[4] == "COMPLETED" for job in history) > 15
    assert cluster.tables() == local.tables()
    assert len(cluster.table("events/ap.csv")) == 4
