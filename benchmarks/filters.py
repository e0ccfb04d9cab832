"""Two filters of the kinds that teams start with, for the study to audit."""

from functools import cache
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.languages import get_language


@cache
def _fake_news_model() -> Any:
    train = load_corpus("constraint").splits["train"]
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(train.texts(), train.labels)


def tfidf(texts: list[str]) -> list[float]:
    """The probability that each is fake news."""
    return _fake_news_model().predict_proba(texts)[:, 1].tolist()


if __name__ == "__main__":  # A blocklist.
    print(*sorted(get_language("en").insults), sep="\n")
