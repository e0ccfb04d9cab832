import inspect
from dataclasses import fields

import pytest
from transformers import TrainingArguments

from camo_datasets import Camouflager, DynamicCamouflage, Restorer, audit, build
from camo_datasets.data.options import CorpusKeywords, DataOptions
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.entry_points import argument_docs
from camo_datasets.push import push_dataset, push_metric, push_model
from camo_datasets.trainers import CamoConfig, load_classifier, sweep


@pytest.mark.parametrize(
    "function",
    [
        audit,
        build,
        sweep,
        Camouflager,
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
    assert "None" not in argument_docs(function).values()
    assert all(one.annotation is not one.empty and one.kind != one.VAR_KEYWORD for one in parameters.values())


def test_editors_are_told_of_the_options_that_there_are():
    assert CorpusKeywords.__annotations__ == DataOptions.__annotations__ | CamouflageConfig.__annotations__
    defaults = {name: one.default for name, one in inspect.signature(Camouflager).parameters.items() if name != "level"}
    assert defaults == {one.name: one.default for one in fields(CamouflageConfig)}
