import pytest
from triton_support import use_kernels


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("GPUHOST_PLUGIN_PATH", raising=False)


@pytest.fixture
def triton_kernels(in_own_folder, monkeypatch):
    use_kernels(monkeypatch)
