import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    """CI has everything that any test needs, so a skip there hides a test that never runs."""
    if report.skipped and os.environ.get("VIDENCE_NO_SKIPS"):
        reason = vars(report).pop("wasxfail", None)
        reason = report.longrepr[2] if reason is None else f"expected to fail: {reason}"
        report.outcome, report.longrepr = "failed", f"VIDENCE_NO_SKIPS is set, so no test may be skipped ({reason})"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real data and outside right answers."""
    if not os.environ.get("VIDENCE_DATA"):
        pytest.skip("needs real data: set VIDENCE_DATA to its folder")
    return Path(os.environ["VIDENCE_DATA"]).resolve()
