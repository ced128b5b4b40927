"""A plugin's default device is lifted for the calls in a row, unless its variant relies on it."""

import pytest
from support import needs

pytestmark = needs("torch")


@pytest.mark.parametrize(
    ("call", "is_kept"),
    [
        (lambda torch: torch.zeros(2, device="cpu").new_empty(3) + 1, False),
        (lambda torch: torch.zeros(2), True),
        (lambda torch: torch.nn.Linear(2, 2), True),
        (lambda torch: torch.get_default_device(), True),
    ],
)
def test_it_stays_only_where_it_is_needed(call, is_kept, monkeypatch):
    import torch
    from gpuhost._arrays import torch_device

    monkeypatch.setattr(torch_device, "has_compiled", lambda: False)
    with torch_device.DefaultDevice("meta") as default:
        with default.watching():
            call(torch)
        with default.lifted():
            assert torch.empty(1).is_meta == is_kept
        assert torch.empty(1).is_meta
    assert not torch.empty(1).is_meta
