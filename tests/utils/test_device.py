import pytest
import torch

from curvtool.utils.device import has_bfloat16


@pytest.mark.parametrize(
    ("features", "allowed", "expected"),
    [
        ({"avx512_bf16": True}, "AVX512", True),
        ({"avx512_bf16": True}, "AVX2", False),  # ATEN_CPU_CAPABILITY=avx2
        ({"avx512_bf16": False}, "AVX512", False),
        ({"neon": True}, "DEFAULT", False),
    ],
)
def test_bfloat16_needs_the_instructions_and_leave_to_use_them(
    monkeypatch, features, allowed, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: allowed)
    assert has_bfloat16.__wrapped__("cpu") is expected
