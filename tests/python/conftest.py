import os

import pytest
from triton_support import use_kernels

# A warning is an error, here and in every process that a test starts. In the form of `python -W`.
WARNING_FILTERS = [
    "error",
    # torch.compile gives these by itself: as Inductor is imported, for an f32 product, and as it
    # prepares for CUDA graphs.
    "ignore:`torch.jit.script_method` is:DeprecationWarning",
    "ignore:TensorFloat32 tensor cores for float32 matrix multiplication:UserWarning",
    "ignore:The CUDA Graph is empty:UserWarning",
    # bench passes this on, in a container that hides some of the driver.
    "ignore:NVML does not say whether:UserWarning",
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
