"""Where torch computes, and in which precision."""

import torch


def device() -> torch.device:
    """CUDA or MPS when one is present, else the processor."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_bfloat16(where: torch.device) -> bool:
    """Whether the hardware has it. Emulated, bfloat16 is several times slower than float32."""
    if where.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return where.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def prefers_integers(where: torch.device) -> bool:
    """Whether 8-bit integers are the quickest way to run a frozen encoder here."""
    wide = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    usable = where.type == "cpu" and wide and torch.backends.mkldnn.is_available()
    return usable and not has_bfloat16(where)


def fast_precision(where: torch.device, wanted: bool = True) -> torch.autocast:
    return torch.autocast(where.type, torch.bfloat16, enabled=wanted and has_bfloat16(where))
