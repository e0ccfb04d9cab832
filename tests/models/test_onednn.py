import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from camo_datasets.models.onednn import quick_products

WIDE = {
    "hidden_size": 256,
    "intermediate_size": 256,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "vocab_size": 99,
}


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN")
@pytest.mark.parametrize("family", ["bert", "gpt_neox", "llama"])  # Llama's linear layers have no bias.
def test_the_logits_and_gradients_are_those_of_the_usual_library(family, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True, "cpu_name": "AMD EPYC"})
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, pad_token_id=0, **WIDE)
    model = AutoModelForSequenceClassification.from_config(config).eval()

    def run():
        logits = model(torch.arange(4, 68).view(4, 16)).logits
        return logits, *torch.autograd.grad(logits[:, 0].sum(), list(model.parameters()))

    copies, to_mkldnn = [], torch.Tensor.to_mkldnn
    monkeypatch.setattr(torch.Tensor, "to_mkldnn", lambda tensor: copies.append(1) or to_mkldnn(tensor))
    with quick_products(model.device):
        quick = run()
    assert len(copies) >= 4
    torch.testing.assert_close(quick, run(), atol=1e-4, rtol=1e-4)
