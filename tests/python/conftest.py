import os

import pytest
from triton_support import use_kernels

# A warning is an error, here and in every process that a test starts. In the form of `python -W`.
WARNING_FILTERS = [
    "error",
]


def pytest_configure(config):
    for one in WARNING_FILTERS:
        config.addinivalue_line("filterwarnings", one)
    os.environ["PYTHONWARNINGS"] = ",".join(WARNING_FILTERS)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("GPUHOST_PLUGIN_PATH", raising=False)


@pytest.fixture
def triton_kernels(in_own_folder, monkeypatch):
    use_kernels(monkeypatch)
