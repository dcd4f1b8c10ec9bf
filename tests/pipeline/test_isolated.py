import faulthandler
import os
import signal

import pytest

from vidence.errors import VidenceError, VideoError
from vidence.pipeline.engine.isolated import Isolated

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


def work(request):
    faulthandler.disable()
    if request == "unreadable":
        raise VideoError("no video stream")
    if isinstance(request, signal.Signals):
        os.kill(os.getpid(), request)
    return request * 2


def test_a_crash_or_a_bad_video_costs_that_video_alone():
    with Isolated(work) as isolated:
        with pytest.raises(VideoError, match=r"crashed the decoder \(SIGSEGV\)"):
            isolated(signal.SIGSEGV)
        assert isolated(2) == 4
        with pytest.raises(VideoError, match="no video stream"):
            isolated("unreadable")
        assert isolated(3) == 6


def test_a_killed_worker_fails_the_job_and_is_not_blamed_on_the_video():
    with Isolated(work) as isolated, pytest.raises(VidenceError, match="lack of memory") as raised:
        isolated(signal.SIGKILL)
    assert not isinstance(raised.value, VideoError)
