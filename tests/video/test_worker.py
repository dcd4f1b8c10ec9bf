import faulthandler
import os
import signal
import socket
import subprocess
import sys

import pytest

from vidence.errors import VidenceError, VideoError
from vidence.video.worker import Worker, WorkerDied

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


def work(request):
    faulthandler.disable()
    if request == "unreadable":
        raise VideoError("no video stream")
    if request == "full":
        raise OSError(28, "No space left on device")
    if isinstance(request, signal.Signals):
        os.kill(os.getpid(), request)
    return request * 2


def test_a_crash_or_a_bad_video_costs_that_video_alone():
    with Worker(work) as worker:
        with pytest.raises(VideoError, match=r"crashed the decoder \(SIGSEGV\)"):
            worker(signal.SIGSEGV)
        assert worker(2) == 4
        with pytest.raises(VideoError, match="no video stream"):
            worker("unreadable")
        with pytest.raises(OSError, match="No space left"):
            worker("full")
        assert worker(3) == 6


def test_a_killed_worker_fails_the_job_and_is_not_blamed_on_the_video():
    with Worker(work) as worker, pytest.raises(VidenceError, match="lack of memory") as raised:
        worker(signal.SIGKILL)
    assert not isinstance(raised.value, VideoError)


def test_a_death_in_the_middle_of_an_answer_is_a_death_too():
    with Worker(bytes) as worker:
        worker.send(2**24)  # more than a pipe holds
        with socket.fromfd(worker.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as pipe:
            while len(pipe.recv(100, socket.MSG_PEEK)) < 100:  # until the answer has begun
                pass
        worker._process.kill()
        with pytest.raises(WorkerDied, match="SIGKILL"):
            worker.receive()
        assert worker(2) == bytes(2)


@pytest.mark.parametrize("work", ["abs", "'serving'"], ids=["forked", "afresh"])
def test_a_worker_ends_with_its_killed_parent_and_loads_no_decoder_itself(tmp_path, work):
    (tmp_path / "serving.py").write_text(
        "import sys\nfrom vidence.video.worker import Connection, serve\nserve(abs, Connection(int(sys.argv[1])))"
    )
    (tmp_path / "parent.py").write_text(
        "import os, sys\nfrom vidence.video.worker import Worker\n"
        f"worker = Worker({work})\nprint(worker(-2), 'av' in sys.modules, flush=True)\nos.kill(os.getpid(), 9)"
    )
    # The worker shares the parent's stderr, so this returns only once both have ended.
    done = subprocess.run([sys.executable, tmp_path / "parent.py"], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr, done.returncode) == ("2 False\n", "", -9)
