import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from camo_datasets.models import sixteen_bits
from camo_datasets.models.precision import fast_dtype, in_32_bits
from camo_datasets.models.sixteen_bits import SixteenBits
from tests.models.test_onednn import WIDE

CAN_PACK = torch.backends.mkldnn.is_available() and fast_dtype(torch.device("cpu"))
TOKENS = torch.arange(4, 68).view(4, 16)
MASK = torch.arange(16) < torch.tensor([[16], [12], [5], [3]])


@pytest.fixture(
    params=[False, pytest.param(True, marks=pytest.mark.skipif(not CAN_PACK, reason="No bfloat16 in oneDNN"))],
    ids=["usual CPU", "slow MKL"],
    autouse=True,
)
def cpu(request, monkeypatch):
    monkeypatch.setattr(sixteen_bits, "has_slow_mkl", lambda device: request.param)


def tiny(family):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, pad_token_id=0, **WIDE)
    return AutoModelForSequenceClassification.from_config(config).eval().requires_grad_(False)


def logits(model):
    return model(TOKENS * MASK, attention_mask=MASK).logits.float()


@pytest.mark.parametrize("family", ["bert", "gpt_neox", "llama"])
def test_padded_rows_score_nearly_as_in_32_bits_with_the_weights_that_it_was_given(family):
    model = tiny(family)
    exact = logits(model)
    rounding = SixteenBits(model, torch.bfloat16)
    for module in model.modules():
        if isinstance(module, torch.nn.Linear):
            module.weight.zero_()
    with torch.autocast("cpu", torch.bfloat16), rounding:
        rounded = logits(model)
    assert 0 < rounded.dist(exact) < 0.02 * exact.norm()


def test_the_parts_that_must_stay_in_32_bits_do():
    model = tiny("gpt_neox")
    with in_32_bits(model, "everything"), torch.autocast("cpu", torch.bfloat16), SixteenBits(model, torch.bfloat16):
        kept = logits(model)
    torch.testing.assert_close(kept, logits(model))
