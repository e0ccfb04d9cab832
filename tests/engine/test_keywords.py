import re
from statistics import mean

import pytest
from yake_rust import Yake

from camo_datasets import CamoError, Camouflager
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine import Leetspeak, Level, keywords, yake
from camo_datasets.engine.languages import LANGUAGES, get_language
from camo_datasets.engine.memo import Memo

STARS = Leetspeak(dict.fromkeys("abcdefghijklmnopqrstuvwxyz", ("*",)), change_prb=1, change_frq=1)


def chosen(text, top=20, **options):
    return [text[edit.start : edit.end] for edit in Camouflager(Level("all", [STARS], top), **options)(text).edits]


def jaccard(ours, theirs):
    return len(set(ours) & set(theirs)) / len(set(ours) | set(theirs)) if ours or theirs else 1


def agreement(texts):
    """With yake-rust, less the pieces of links that it takes for keywords: links are never camouflaged."""
    oracle = Yake(language="en", ngrams=1)
    pairs = []
    for text in texts:
        in_links = set(re.split("[:/ ]", " ".join(re.findall(r"https?://\S+", text))))
        theirs = [word.lower() for word, _ in oracle.get_n_best(text, n=40) if word not in in_links]
        pairs.append((yake.rank_keywords(text), theirs))
    return {top: mean(jaccard(ours[:top], theirs[:top]) for ours, theirs in pairs) for top in (5, 20)}


@pytest.mark.slow
@pytest.mark.parametrize("corpus", ["offenseval", "constraint"])
def test_keywords_agree_with_yake_rust(data_dir, corpus):
    found = agreement([text for split in load_corpus(corpus).splits.values() for text in split.texts()])
    assert min(found.values()) >= 0.97, found


def test_keywords_agree_with_yake_rust_on_the_demo(demo):
    assert min(agreement(demo["train"]["text"]).values()) >= 0.97


def test_every_occurrence_is_chosen_whatever_its_case():
    assert chosen("Idiot mayor, what an IDIOT, the idiot's plan", top=1) == ["Idiot", "IDIOT", "idiot"]


def test_listed_words_match_whole_and_literally():
    text = "Start the art class in c++ (a.b, axb), you total   fool, total fool"
    assert chosen(text, keywords=["art", "C++", "a.b", "total fool"]) == ["art", "c++", "a.b", "total fool"]


def test_random_words_differ_by_seed_and_keep_the_count():
    text = "one two three four five six seven eight nine ten"
    draws = {tuple(chosen(text, top=3, keywords="random", seed=seed)) for seed in range(20)}
    assert len(draws) > 10
    assert {len(words) for words in draws} == {3}


@pytest.mark.parametrize("keywords", ["yake", "random"])
@pytest.mark.parametrize(("ratio", "count"), [(0.15, 3), (0.65, 13)])
def test_word_ratio_is_a_share_of_the_words(keywords, ratio, count):
    text = "the mayor and his friends have once more shown that they are not fit to run this small old town"
    assert len(chosen(text, keywords=keywords, word_ratio=ratio)) == count


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("es", "es un niño estúpido", ["niño", "estúpido"]),
        ("fr", "tu es l'idiot du village", ["idiot", "village"]),
        ("de", "du bist ein Dummkopf", ["Dummkopf"]),
        ("it", "sei un cretino", ["cretino"]),
        ("pt", "ele é um imbecil", ["imbecil"]),
        ("nl", "je bent een idioot", ["idioot"]),
        ("pl", "to jest głupi kretyn", ["głupi", "kretyn"]),
        ("tr", "sen bir aptalsın", ["aptalsın"]),
        ("ru", "ты и он идиоты", ["идиоты"]),
    ],
)
def test_each_language_has_its_own_stop_words(lang, text, words):
    assert chosen(text, lang=lang) == words


def test_keywords_are_found_once_for_all_levels_and_draws(monkeypatch):
    calls = []
    split_words = keywords.split_words
    monkeypatch.setattr(keywords, "split_words", lambda *args: calls.append(args) or split_words(*args))
    keywords._known_keywords.cache_clear()
    text = "Nobody sane believes these ridiculous clowns could govern anything larger than shoeboxes"
    for level in ("l1-v1", "l1-v2", "l3-v1", "mixed"):
        Camouflager(level).batch([text, text])
    assert len(calls) == 1


def test_a_memo_stays_bounded():
    memo = Memo(len, characters=1_000)
    assert [memo["x" * size] for size in range(300)] == list(range(300))
    assert sum(map(len, memo)) <= 1_000


@pytest.mark.parametrize("options", [{"keywords": "idiot"}, {"keywords": []}, {"keywords": 3}, {"word_ratio": 15}])
def test_bad_keyword_options_are_named(options):
    with pytest.raises(CamoError, match=next(iter(options))):
        Camouflager(**options)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_stop_words_are_yake_rusts(lang):
    # Its Turkish list has comment lines, which it takes for words.
    assert get_language(lang).stop_words == {word for word in Yake(language=lang).stopwords if not word.startswith("#")}
