import evaluate
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from camo_datasets import METRIC_PATH
from camo_datasets.metric.scoring import f1_macro, is_collapsed, reduction

# The authors' naive BERT on OffensEval, from their published results: a row for each share, a column for each level.
NAIVE_ORIGINAL = 0.7781631703
NAIVE = np.array(
    [
        [0.772061705, 0.7727477888, 0.7637038055, 0.7637112365, 0.7704672689, 0.7614123221],
        [0.7722064192, 0.7573521432, 0.7519695199, 0.7467728081, 0.7518062799, 0.7497695796],
        [0.7584851159, 0.7347857221, 0.7317889506, 0.6894457157, 0.7256488213, 0.7014709024],
        [0.7581465744, 0.7194106786, 0.7096268049, 0.6402616279, 0.6966022093, 0.6079342141],
        [0.7365106383, 0.6774371657, 0.6817876652, 0.5520617314, 0.6805859452, 0.5080091533],
    ]
)


def test_the_authors_figures_give_the_naive_row_of_table_3a():
    assert np.round(100 * reduction(NAIVE_ORIGINAL, NAIVE.T)).tolist() == [2, 6, 6, 13, 7, 14]
    assert round(100 * reduction(NAIVE_ORIGINAL, NAIVE.ravel())) == 8


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1))
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_f1_is_scikit_learns(pairs):
    references, predictions = zip(*pairs, strict=True)
    assert f1_macro(references, predictions) == pytest.approx(f1_score(references, predictions, average="macro"))


def test_one_answer_is_collapse_and_a_rare_class_is_not():
    references = [0] * 620 + [1] * 240
    assert round(f1_macro(references, [0] * 860), 4) == 0.4189  # The paper's 100-static.
    assert is_collapsed(references, [0] * 860)
    assert is_collapsed(references, [0] * 858 + [1] * 2)
    assert not is_collapsed(references, [0] * 830 + [1] * 30)
    assert not is_collapsed([0] * 998 + [1] * 2, [0] * 999 + [1])


@pytest.fixture
def metric(tmp_path):
    return evaluate.load(METRIC_PATH, cache_dir=str(tmp_path))


@pytest.mark.parametrize("names", [(0, 1, 2), (0.0, 1.0, 2.0), ("ok", "rude", "hate"), ("0", "1", "2")])
def test_the_metric_scores_any_number_of_classes(metric, names):
    references, predictions = ([names[label] for label in labels] for labels in ([0, 1, 2, 2], [0, 1, 2, 0]))
    scores = metric.compute(predictions=predictions, references=references, original_predictions=references)
    assert scores == pytest.approx({"f1_macro": 7 / 9, "original_f1_macro": 1, "performance_reduction": 2 / 9})


def test_the_metric_gives_no_reduction_for_one_answer(metric):
    scores = metric.compute(predictions=[0, 0], references=[0, 1], original_predictions=[0, 0])
    assert scores["performance_reduction"] is None


@pytest.mark.parametrize(
    "inputs",
    [
        {"predictions": [0.9, 0.1]},
        {"original_predictions": [0.9, 0.1]},
        {"original_predictions": [1]},
        {"predictions": [1, None]},
    ],
)
def test_the_metric_refuses_scores_and_gaps(metric, inputs):
    with pytest.raises(ValueError, match=r"class labels|one prediction"):
        metric.compute(**{"predictions": [1, 0], "references": [1, 0]} | inputs)
