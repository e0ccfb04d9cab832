import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, BertForSequenceClassification

from camo_datasets.models.last_layer import first_token_only

SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 50}
IDS = torch.arange(4, 28).view(3, 8)


@pytest.mark.parametrize("family", ["bert", "camembert", "electra", "roberta", "xlm-roberta"])
def test_the_logits_and_gradients_are_those_of_the_whole_layer(family):
    model = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(family, **SMALL)).eval()

    def run():
        logits = model(IDS).logits
        return logits, *torch.autograd.grad(logits[:, 0].sum(), list(model.parameters()))

    with first_token_only(model):
        assert model.base_model(IDS).last_hidden_state.shape[1] == 1
        quick = run()
    assert model.base_model(IDS).last_hidden_state.shape[1] == 8
    torch.testing.assert_close(quick, run())


def test_a_head_of_the_users_own_still_sees_every_token():
    class Own(BertForSequenceClassification):
        pass

    model = Own(AutoConfig.for_model("bert", **SMALL))
    with first_token_only(model):
        assert model.base_model(IDS).last_hidden_state.shape[1] == 8
