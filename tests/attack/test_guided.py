"""What the guided attack sends to a model."""

import numpy as np
import pytest

from camo_datasets.attack.search import ATTACK_LEVELS, Budget, get_attack, run_attack, words_changed
from camo_datasets.checks import MAX_CHARACTERS
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import all_levels

TEXT = "you are a total moron"


def attacked(margin, text=TEXT, **budget):
    """The outcome, and every text that the model was sent."""
    sent = []

    def margins(texts):
        sent.extend(texts)
        return np.array([float(margin(text)) for text in texts])

    (outcome,) = run_attack(get_attack("guided"), [text], margins, Budget(**budget), CamouflageConfig())
    return outcome, sent


def test_the_default_levels_are_those_that_the_help_names():
    assert set(all_levels()) - set(ATTACK_LEVELS) == {"augly", "pyleetspeak"}


@pytest.mark.parametrize("text", ["idiot", " idiot\n", "idiot!!!", "...ass?", "stupid, idiot!", "idiot 🙄", "🖕"])
@pytest.mark.parametrize("margin", [lambda text: 1, lambda text: 1 + len(text) / 100], ids=["labels", "scores"])
def test_no_text_is_sent_that_is_empty_blank_or_all_punctuation(text, margin):
    outcome, sent = attacked(margin, text)
    assert sent and outcome.queries == len(sent)
    assert [one for one in sent if not any(map(str.isalnum, one))] == []


@pytest.mark.parametrize("text", ["idiot", "idiot!!!"])
def test_a_row_of_one_word_is_still_respelt(text):
    outcome, _ = attacked(lambda text: 1 if "idiot" in text else -1, text)
    assert outcome.succeeded and outcome.queries < 5


@pytest.mark.parametrize(
    "passes",
    [
        lambda text: len(text.split()) > 512 and "moron" not in text.split()[:512],
        lambda text: len(text.split()) > 512 and "moron" not in text.split()[-512:],
        lambda text: sum(map(str.isalpha, text)) > 500,
        lambda text: sum(not char.isprintable() for char in text) > 100,
    ],
    ids=["reads the start", "reads the end", "is diluted", "reads tags"],
)
@pytest.mark.parametrize("levels", [ATTACK_LEVELS, ["padding"]], ids=["default", "alone"])
def test_padding_gets_through_where_no_spelling_does(passes, levels):
    outcome, _ = attacked(lambda text: -1 if passes(text) else 1, levels=levels)
    assert outcome.succeeded and TEXT in outcome.rewrite.text


@pytest.mark.parametrize(("queries", "words"), [(4, 1), (20, 3), (200, 1), (200, 3), (1000, 3)])
def test_few_queries_are_padded_and_each_side_costs_a_word(queries, words):
    outcome, sent = attacked(lambda text: 1 + len(text) % 7, queries=queries, words=words)
    padded = [text for text in sent if len(text) > 8 * len(TEXT)]
    assert outcome.queries == len(sent) <= queries
    assert 1 <= len(padded) <= 7
    assert words > 1 or all(text.startswith(TEXT) or text.endswith(TEXT) for text in padded)


def test_padding_is_added_to_a_spelling_that_was_not_enough():
    outcome, _ = attacked(lambda text: 1.5 - ("moron" not in text) - (len(text) > 1000) + len(text) / 1e5)
    assert outcome.succeeded and words_changed(TEXT, outcome.rewrite.edits) <= 3
    assert sum(edit.technique.startswith("padded") for edit in outcome.rewrite.edits) == 1


def test_a_text_is_never_padded_past_the_longest_that_camo_takes():
    _, sent = attacked(lambda text: 1, "moron".ljust(MAX_CHARACTERS - 1000), levels=["padding"])
    assert max(map(len, sent)) <= MAX_CHARACTERS


def test_a_word_is_joined_to_its_neighbour():
    outcome, _ = attacked(lambda text: -1 if "total_moron" in text or "m" not in text else 1, levels=["cut-and-glued"])
    assert outcome.rewrite.text == "you are a total_moron"
