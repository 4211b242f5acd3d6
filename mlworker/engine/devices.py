"""Where torch computes, and in which precision."""

import torch
from torch import Tensor, nn

# Without VNNI, a processor sums pairs of products in 16 bits. Weights this small cannot overflow.
LARGEST_WEIGHT = 63
ZERO = 128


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
    return where.type == "cpu" and wide and torch.backends.mkldnn.is_available()


def fast_precision(where: torch.device, wanted: bool = True) -> torch.autocast:
    return torch.autocast(where.type, torch.bfloat16, enabled=wanted and has_bfloat16(where))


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


def product_with(weight: Tensor) -> nn.Module:
    """Multiplies by the weight's transpose, on the processor, in the quickest way."""
    linear = nn.utils.skip_init(nn.Linear, weight.shape[1], weight.shape[0], bias=False)
    linear.weight = nn.Parameter(weight, requires_grad=False)
    return QuantisedLinear(linear) if prefers_integers(weight.device) else linear


def quantise(model: nn.Module) -> None:
    for name, child in model.named_children():
        if type(child) is nn.Linear:
            setattr(model, name, QuantisedLinear(child))
        else:
            quantise(child)
