"""Selects the floating-point type for this processor."""

from typing import Any


def select_dtype() -> Any:
    """bfloat16 is several times faster with hardware support, and far slower without."""
    import torch

    capabilities = torch.cpu.get_capabilities()
    is_native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.bfloat16 if is_native else torch.float32
