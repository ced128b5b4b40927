"""A plugin's default device is lifted for its timed calls, unless its variant relies on it."""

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

    monkeypatch.setattr(torch_device, "compiled_frames", lambda: 0)
    with torch_device.DefaultDevice("meta") as default:
        with default.watching():
            call(torch)
        with default.lifted():
            assert torch.empty(1).is_meta == is_kept
        assert torch.empty(1).is_meta
    assert not torch.empty(1).is_meta


@pytest.mark.parametrize(("needed_on", "modes"), [(None, [1, 2, 2, 0, 0]), (1, [1, 2, 2, 1, 1])])
def test_a_launch_goes_without_it_once_each_draw_has(needed_on, modes, monkeypatch):
    import torch
    from gpuhost._arrays import torch_device

    def call(draw):
        torch.zeros(2, device=None if draw == needed_on else "cpu")
        return torch._C._len_torch_function_stack()

    monkeypatch.setattr(torch_device, "compiled_frames", lambda: 0)
    with torch_device.DefaultDevice("meta") as default:
        assert [default.launch(lambda i=i: call(i), i) for i in (0, 1, 0, 1, 0)] == modes
