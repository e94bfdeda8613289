import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("qviz", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("qviz")

DATASETS = Path(os.environ.get("QVIZ_DATASETS", Path(__file__).resolve().parents[2] / "shared" / "datasets"))


@pytest.fixture(scope="session")
def datasets():
    """The folder of real rating data."""
    if not DATASETS.is_dir():
        pytest.skip(f"real data sets not found in {DATASETS}; set QVIZ_DATASETS")
    return DATASETS


def pytest_sessionfinish(session):
    """With QVIZ_NO_SKIPS set, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("QVIZ_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
