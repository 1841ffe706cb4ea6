import os

import pytest

# One thread a process: the tests run side by side, and on tiny inputs.
os.environ["OMP_NUM_THREADS"] = "1"
# A GPU's results do not repeat bit for bit. tools/gpu_checks.sh is for it.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ.pop("CURVTOOL_DEVICE", None)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CURVTOOL_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True, scope="session")
def _cache_of_shared_fixtures(tmp_path_factory):
    os.environ["CURVTOOL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def drive(tmp_path, monkeypatch):
    """`$CURVTOOL_DATA`, holding drawn images in DRIVE's layout."""
    from tests.toy import write_drive

    monkeypatch.setenv("CURVTOOL_DATA", str(tmp_path / "data"))
    return write_drive(tmp_path / "data") / "DRIVE"
