"""Where torch computes, and in which precision."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from annotation.common.errors import Refusal, first_line

DEVICE, PRECISION = "ARGUMARK_DEVICE", "ARGUMARK_PRECISION"
# In transformers, these architectures fail when only some of their steps are in bfloat16.
WITHOUT_BFLOAT16 = ("deberta", "xmod")
# Without VNNI, a processor sums pairs of products in 16 bits. Weights this small cannot overflow.
LARGEST_WEIGHT = 63
ZERO = 128

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    """The device and the precision that one model runs in."""

    device: torch.device
    precision: str

    def autocast(self) -> torch.autocast:
        is_wanted = self.precision == "bfloat16"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=is_wanted)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Wrap copies to the processor too: a GPU reports an error only when it is waited for."""
        try:
            yield
        except RuntimeError as error:
            others = []
            if self.precision != "float32" and not isinstance(error, torch.OutOfMemoryError):
                others.append(f"{PRECISION}=float32")
            if self.device.type != "cpu":
                others.append(f"{DEVICE}=cpu")
            if not others:
                raise
            raise Refusal(
                f"The model failed on {self.device} in {self.precision} ({first_line(error)}). "
                f"Start Argumark with {' or '.join(others)}, and try again."
            ) from error


def hardware_for(architecture: str, method: str) -> Hardware:
    """What the settings ask for, or else the quickest, as far as the recipe's method allows."""
    where, precision = device(), _setting(PRECISION)
    if precision not in ("auto", "float32", "bfloat16", "int8"):
        raise Refusal(f"{PRECISION} is auto, float32, bfloat16 or int8, not “{precision}”.")
    if precision == "int8" and where.type != "cpu":
        raise Refusal(f"int8 is for processors. Set {DEVICE}=cpu, or {PRECISION}=auto.")
    if precision == "auto" and prefers_integers(where):
        precision = "int8"
    if precision == "auto" or (precision == "int8" and method != "frozen"):
        precision = "bfloat16" if has_bfloat16(where) else "float32"
    if method == "per-type" or (precision == "bfloat16" and architecture in WITHOUT_BFLOAT16):
        precision = "float32"
    return Hardware(where, precision)


def record(plan: Path, method: str) -> dict[str, str]:
    """For a run's record: what the encoders in its plan run in here."""
    configs = (json.loads(path.read_text()) for path in plan.glob("*/config.json"))
    used = [hardware_for(config["model_type"], method) for config in configs]
    where = used[0].device
    return {
        "device": torch.cuda.get_device_name(where) if where.type == "cuda" else where.type,
        "precision": " and ".join(sorted({each.precision for each in used})),
    }


def device() -> torch.device:
    """The one that is asked for. Otherwise a GPU that works, or the processor."""
    if (asked := _setting(DEVICE)) != "auto":
        if fault := _fault_of(asked):
            raise Refusal(
                f"{DEVICE}={asked} cannot be used here ({fault}). "
                "Set it to auto, cpu, mps, cuda or one card, such as cuda:1."
            )
        return torch.device(asked)
    found = torch.accelerator.current_accelerator(check_available=True)
    if found and (fault := _fault_of(found.type)):
        logger.warning("The GPU cannot be used (%s), so the processor is.", fault)
        found = None
    return found or torch.device("cpu")


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().lower() or "auto"


def _fault_of(name: str) -> str:
    """A card that is too old for this build of torch counts as available until it must compute."""
    try:
        torch.ones(2, device=name).sum().item()
    except Exception as error:  # Each kind of device that torch lacks raises another.
        return first_line(error)
    return ""


def has_bfloat16(where: torch.device) -> bool:
    """Whether the hardware has it. Emulated, bfloat16 is several times slower than float32."""
    if where.type == "cuda":
        with torch.cuda.device(where):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return where.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def prefers_integers(where: torch.device) -> bool:
    """Whether 8-bit integers are the quickest way to run a frozen encoder here."""
    wide = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return where.type == "cpu" and wide and torch.backends.mkldnn.is_available()


class QuantisedLinear(nn.Module):
    """In 8-bit integers: about twice as fast on x86 processors, even those with bfloat16.

    Scales each token by itself, so that a text's score does not depend on its batch.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scales = weight.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
        integers = (weight / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        largest = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
        step = largest.clamp(min=1e-12) / (ZERO - 1)
        # Flipping the top bit adds ZERO, and is quicker than casting floats to unsigned bytes.
        integers = (rows * (1 / step)).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(ZERO)
        products = torch.ops.onednn.qlinear_pointwise(
            *(integers, 1.0, ZERO, self.packed, self.scales, self.zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        outputs = torch.addcmul(self.bias, products, step, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


def product_with(weight: Tensor, precision: str) -> nn.Module:
    """Multiplies by the weight's transpose, on the processor: in int8, or else in float32."""
    linear = nn.utils.skip_init(nn.Linear, weight.shape[1], weight.shape[0], bias=False)
    linear.weight = nn.Parameter(weight, requires_grad=False)
    return QuantisedLinear(linear) if precision == "int8" else linear


def quantise(model: nn.Module) -> None:
    for name, child in model.named_children():
        if type(child) is nn.Linear:
            setattr(model, name, QuantisedLinear(child))
        else:
            quantise(child)
