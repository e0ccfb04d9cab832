"""What the push tests read back from the stand-in."""

from huggingface_hub import DatasetCard

REPO = "someone/camo"


def card_of(hub, kind):
    return hub.repos[kind, REPO].files["README.md"].decode()


def config_names(hub):
    return [config["config_name"] for config in DatasetCard(card_of(hub, "dataset")).data["configs"]]
