"""A real one-node SLURM, in namespaces of its own: it listens on a private loopback and dies with its first process."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

CONFIG = """ClusterName=test
SlurmctldHost={host}(127.0.0.2)
SlurmUser=root
AuthType=auth/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
GresTypes=gpu
MinJobAge=3600
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.2 CPUs=4 RealMemory=32000 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""
# Jobs are not given SLURM_CONF, so the config must lie in SLURM's own folder.
START = """set -e
ip link set lo up && ip address add 127.0.0.2/8 dev lo
mount --bind etc /etc/slurm && mount -t tmpfs none /run && mkdir /run/munge
head -c 128 /dev/urandom > munge.key && chmod 600 munge.key
munged --force --key-file=$PWD/munge.key --log-file=$PWD/munged.log --seed-file=$PWD/munged.seed
slurmctld && slurmd
exec sleep 3600
"""
OPTIONS = ["--profile", "workflow/profiles/slurm", "--slurm-status-command", "squeue"]  # there is no accounting here
OPTIONS += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]


@contextmanager
def one_node_cluster(folder):
    """Yields the words to put before a command so that it runs on the cluster's login node."""
    if os.geteuid() or not all(map(shutil.which, ("slurmctld", "slurmd", "munged", "ip", "unshare", "nsenter"))):
        pytest.skip("needs root, and Debian's slurm-wlm, munge and iproute2")
    for name in ("etc", "state", "spool"):
        (folder / name).mkdir(parents=True)
    (folder / "etc/slurm.conf").write_text(CONFIG.format(host=socket.gethostname().partition(".")[0], folder=folder))
    (folder / "etc/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (folder / "etc/gres.conf").write_text("Name=gpu File=/dev/null\n")  # a stand-in, which SLURM only counts
    unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    holder = subprocess.Popen([*unshare, "sh", "-c", START], cwd=folder)
    try:
        spaces = Path(f"/proc/{holder.pid}/ns")
        inside = ["nsenter", f"--net={spaces}/net", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        inside.append(f"--wd={Path(__file__).parents[2]}")
        for _ in range(120):
            time.sleep(0.5)
            assert holder.poll() is None, f"SLURM did not start: see {folder}"
            if (folder / "slurmd.log").exists():
                state = subprocess.run([*inside, "sinfo", "-ho", "%T"], capture_output=True, text=True).stdout
                if state.strip() == "idle":
                    break
        else:
            pytest.fail(f"the node never came up: see {folder}")
        yield inside
    finally:
        holder.kill()
        holder.wait()
