import copy

import datasets
import pytest
from torch.utils.data import DataLoader

from camo_datasets import CamoError, DynamicCamouflage

TEXT = "nobody believes these ridiculous clowns"


def transformed(rows=48, **options):
    dataset = datasets.Dataset.from_dict({"id": range(rows), "text": [TEXT] * rows, "label": [1] * rows})
    dynamic = DynamicCamouflage(**options)
    dataset.set_transform(dynamic)
    return dataset, dynamic


def by_epoch(dynamic, read):
    epochs = []
    for epoch in (0, 1, 0):
        dynamic.set_epoch(epoch)
        epochs.append(read())
    return epochs


def test_draws_are_fresh_for_each_row_and_epoch_and_repeatable():
    dataset, dynamic = transformed(percent=100)
    first, second, first_again = by_epoch(dynamic, lambda: dataset[:]["text"])
    assert len({*first, *second}) == 96
    assert first_again == first == list(dataset["text"]) == [dataset[row]["text"] for row in range(48)]
    assert transformed(percent=100, seed=1)[0][:]["text"] != first


def test_the_share_of_rows_holds_and_its_rows_change():
    dataset, dynamic = transformed(rows=2_000, percent=25)
    first, second, _ = by_epoch(dynamic, lambda: [text != TEXT for text in dataset[:]["text"]])
    assert sum(first) == pytest.approx(500, abs=60)
    assert sum(a and b for a, b in zip(first, second, strict=True)) == pytest.approx(125, abs=35)


@pytest.mark.slow
@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_persistent_workers_follow_the_epoch_even_on_a_copy(start, workers):
    dataset, dynamic = transformed()
    options = {"num_workers": workers, "persistent_workers": True, "multiprocessing_context": start}
    loader = DataLoader(copy.deepcopy(dataset), batch_size=4, **options)
    loaded = by_epoch(dynamic, lambda: [text for batch in loader for text in batch["text"]])
    assert loaded == by_epoch(dynamic, lambda: dataset[:]["text"])


def test_the_callback_sets_the_epoch_on_resuming():
    dataset, dynamic = transformed()
    second = by_epoch(dynamic, lambda: dataset[:]["text"])[1]
    dynamic.callback().on_epoch_begin(None, type("State", (), {"epoch": 1.6}), None)
    assert dataset[:]["text"] == second


def test_mistakes_are_named():
    with pytest.raises(CamoError, match="remove_unused_columns=False"):
        transformed()[0].remove_columns("text")[0]
    with pytest.raises(CamoError, match="percent"):
        DynamicCamouflage(percent=0.75)


@pytest.mark.parametrize(
    "read",
    [
        lambda rows: rows[:]["text"],
        lambda rows: [row["text"] for row in rows],
        lambda rows: [text for batch in DataLoader(rows, batch_size=4) for text in batch["text"]],
    ],
)
def test_equal_texts_with_no_id_get_independent_draws_that_repeat(read):
    dataset, dynamic = transformed(rows=400, percent=50)
    first, second, first_again = by_epoch(dynamic, lambda: read(dataset.remove_columns("id").with_transform(dynamic)))
    changed = [text for text in first if text != TEXT]
    assert len(set(changed)) == len(changed) == pytest.approx(200, abs=35)
    assert first_again == first != second


def test_workers_do_not_repeat_each_others_draws_for_equal_texts():
    dataset, dynamic = transformed(percent=100)
    loader = DataLoader(dataset.remove_columns("id").with_transform(dynamic), batch_size=4, num_workers=2)
    assert len({text for batch in loader for text in batch["text"]}) == 47  # Each worker's first is the same.


def test_map_saves_one_epoch():
    dataset, dynamic = transformed()
    assert dataset.with_format(None).map(dynamic, batched=True)["text"] == dataset[:]["text"]
