import inspect
from dataclasses import dataclass, fields

import pytest
from transformers import TrainingArguments

from camo_datasets import Camouflager, DynamicCamouflage, Guard, Restorer, audit, build, scan
from camo_datasets.entry_points import argument_docs, entry_point
from camo_datasets.errors import CamoError
from camo_datasets.push import push_dataset, push_metric, push_model
from camo_datasets.trainers import CamoConfig, load_classifier, sweep


@pytest.mark.parametrize(
    "function",
    [
        audit,
        build,
        sweep,
        Camouflager.__init__,
        Guard.__init__,
        scan,
        Restorer,
        DynamicCamouflage.__init__,
        CamoConfig,
        load_classifier,
        push_dataset,
        push_model,
        push_metric,
    ],
)
def test_help_shows_and_explains_every_option(function):
    inherited = {"self", *(one.name for one in fields(TrainingArguments) if function is CamoConfig)}
    parameters = {name: one for name, one in inspect.signature(function).parameters.items() if name not in inherited}
    assert argument_docs(function).keys() == parameters.keys()
    assert all(argument_docs(function).values())
    assert all(one.annotation is not one.empty and one.kind != one.VAR_KEYWORD for one in parameters.values())


@dataclass(frozen=True, kw_only=True)
class Brewing:
    """How to brew.

    Args:
        minutes: How long to wait: in whole
            minutes.
    """

    minutes: int = 3


@entry_point(Brewing)
def brew(tea: str, **options):
    """Brews.

    Args:
        tea: Which one.

    Returns:
        The settings.
    """
    return Brewing(**options)


def test_one_declaration_gives_the_keyword_its_help_and_its_check():
    assert str(inspect.signature(brew)) == "(tea: str, *, minutes: int = 3)"
    assert argument_docs(brew) == {"tea": "Which one.", "minutes": "How long to wait: in whole\nminutes."}
    assert brew.__doc__.endswith("minutes.\n\nReturns:\n    The settings.")
    assert brew("green", minutes=2) == Brewing(minutes=2)
    with pytest.raises(CamoError, match="must be a whole number"):
        brew("green", minutes="2")
    with pytest.raises(CamoError, match="Did you mean 'minutes'"):
        brew("green", minute=2)
