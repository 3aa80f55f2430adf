import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# numba does not check indices unless asked, and reads this when it is first imported.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def networks():
    """The folder of public networks, which is not part of the repository."""
    folder = Path(__file__).parents[1] / "shared" / "networks"
    if not folder.is_dir():
        pytest.skip("the public networks are absent")
    return folder


@pytest.fixture(autouse=True)
def _examples_run_in_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
