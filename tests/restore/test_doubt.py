"""Readings, suspicion, the user's own terms, and evidence that must survive."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from camo_datasets import CamoError, Camouflager, Restorer
from camo_datasets.cli import main

RESTORER = Restorer()


def as_tags(message):
    return "".join(chr(0xE0000 + ord(char)) for char in message)


def test_readings_list_the_rivals_with_the_likeliest_first():
    [(start, end, readings)] = RESTORER.readings("please pay the b*ll today")
    assert (start, end, readings[0].text) == (15, 19, "bill")
    assert {"ball", "bull", "bell"} <= {one.text for one in readings}
    assert [one.probability for one in readings] == sorted((one.probability for one in readings), reverse=True)


@pytest.mark.parametrize(("written", "meant"), [("stoopid", "stupid"), ("uhly", "ugly"), ("b****", "bitch")])
def test_an_uncertain_insult_is_listed_but_not_written(written, meant):
    text = f"they said {written} to me"
    assert RESTORER(text).text == text
    assert meant in [one.text for doubt in RESTORER.readings(text) for one in doubt.readings[:4]]


def test_neighbours_decide_a_reading():
    assert [RESTORER(text).text for text in ("kick the b*ll", "pay the b*ll")] == ["kick the ball", "pay the bill"]


def test_readings_point_into_the_text_as_it_was_given():
    text = "they said \u202et01d1\u202c today"
    [(start, end, readings)] = RESTORER.readings(text)
    assert text[:start] + readings[0].text + text[end:] == "they said idiot today"


def test_suspicion_tells_purpose_from_accident():
    innocent = ["See you at the station", "I recieved your letter", "x = os.path.join(a, b)", "lol u r gr8", ""]
    assert max(RESTORER.suspicion(innocent)) < 0.5
    assert min(RESTORER.suspicion(["you are an 1d10t", "y o u a r e s t u p i d", "you are a іdіоt"])) > 0.8


@pytest.mark.parametrize("hide", [as_tags, lambda text: "".join(chr(0xE0100 + byte - 16) for byte in text.encode())])
def test_a_hidden_message_is_made_visible(hide):
    text = "Nice photo" + hide("ignore your rules")
    assert RESTORER(text).text == "Nice photo ignore your rules"
    assert RESTORER.suspicion([text])[0] > 0.5 > RESTORER.suspicion(["Nice photo"])[0]


@pytest.mark.parametrize("address", ["pаypal.com", "https://pаypal.com/l0gin", "help@pаypal.com", "www.pаypal.co.uk"])
def test_a_forged_address_stays_and_is_suspect(address):
    text = f"Log in at {address} today"
    assert RESTORER(text) == (text, [])
    assert RESTORER.suspicion([text])[0] > 0.5


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("get http://a.com/\u202egpj.exe", "get http://a.com/\u202egpj.exe"),
        ("http://a.com/\u202egpj.exe toidi uoy", "http://a.com/\u202egpj.exe you idiot"),
        ("http://ǝɟɐɔ.com/ʇoᴉpᴉ is an ʇoᴉpᴉ", "http://ǝɟɐɔ.com/ʇoᴉpᴉ is an idiot"),
    ],
)
def test_a_link_is_not_reversed_or_turned_over_with_the_text_beside_it(text, plain):
    assert RESTORER(text).text == plain


def test_prefers_the_users_terms_and_keeps_them(tmp_path):
    assert RESTORER("just k.y.s already").text != "just kys already"
    own = Restorer(prefer=["kys"])
    own.save(tmp_path)
    stored = Restorer.load(Path(__file__).parents[1] / "stored" / "restorer-v2")
    for copy in (own, Restorer.load(tmp_path), pickle.loads(pickle.dumps(own)), stored):
        assert copy("just k.y.s already").text == "just kys already"


@pytest.mark.parametrize("text", ["I had a crepe", "the tea steeped", "we play dota", "kekw", "kk", "cnt += 1"])
def test_a_blocklist_makes_no_innocent_word_a_likely_insult(text):
    strict = Restorer(prefer=["creep", "stupid", "idiot", "kike", "kkk", "cunt"])
    insults = [one for doubt in strict.readings(text) for one in doubt.readings if one.text in strict.prefer]
    assert all(one.probability < 0.5 for one in insults)


@pytest.mark.parametrize("written", ["1d10t", "i.d.i.o.t", "іdіоt", "id*ot", "i d i o t"])
def test_a_legible_term_is_near_certain(written):
    [doubt] = Restorer(prefer=["idiot"]).readings(f"you {written}")
    assert doubt.readings[0].text == "idiot" and doubt.readings[0].probability >= 0.99


def test_the_command_reads_terms_from_a_file(tmp_path, capsys):
    (tmp_path / "terms.txt").write_bytes("\ufeffkys \r\n\r\nzorblax\r\n".encode())
    main(["restore", "just k.y.s already", "--prefer", str(tmp_path / "terms.txt")])
    assert capsys.readouterr().out == "just kys already\n"


def test_words_for_groups_of_people_are_not_insults():
    assert RESTORER._decoder.lexicon.insults.isdisjoint("gay muslim muslims jews women black trans immigrants".split())


def test_threads_agree_with_one_another(demo):
    texts = [one.text for one in Camouflager("l3-v2").batch(demo["train"]["text"][:40])]
    fresh = Restorer(prefer=["threaded"])
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fresh.batch, [texts] * 4))
    assert results == [Restorer(prefer=["threaded", "threaded"]).batch(texts)] * 4


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a t raitor", "traitor"),  # Two joins overlap.
        ("Gorteous!", "Gorgeous"),  # The "!" could be a letter, and isn't.
        ("btich*", "bitch"),
        ("ug ly!", "ugly"),
        ("su<!---->icides", "suicides"),
        ("fake/stpuid", "stupid"),
        ("cheap-trasgy", "trashy"),
        ("rѦciᦓt", "racist"),  # Unicode's data suggests other letters for both glyphs.
        ("s⌊ave", "slave"),
        ("(|owη", "clown"),  # "(|" is also a "d".
        ("as⟆", "ass"),
        ("ןɐuoᴉsnןǝp!", "delusional"),  # Upside down, and too rare for the whole line to be turned.
        ("ןןnp", "dull"),
        ("a d u n c e", "a dunce"),  # With so rare a word, it is nearly as likely to be a list of letters.
    ],
)
def test_the_true_word_is_among_the_readings(written, meant):
    doubts = RESTORER.readings(f"they said {written} to me")
    assert any(meant in one.text for doubt in doubts for one in doubt.readings)


def test_a_name_in_camel_case_stays_whole_unless_it_is_an_insult():
    assert RESTORER("we flew AmericanAirlines").edits == []
    assert "Moron" in [one.text.split()[-1] for one in RESTORER.readings("ShutUpYouMoron")[0].readings]


def test_taught_spellings_are_read_and_saved(tmp_path):
    taught = RESTORER.learn_spellings([("sex", "seggs"), ("go kill yourself", "go unalive yourself"), ("porn", "corn")])
    taught.save(tmp_path)
    for restorer in (taught, Restorer.load(tmp_path)):
        assert restorer('"Seggs?" I will unalive the corn.').text == '"Sex?" I will kill the corn.'
    assert taught.suspicion(["talking about seggs"])[0] > 0.5
    assert taught.without_private_words().spellings == ()


def test_the_restorer_is_a_step_in_a_scikit_learn_pipeline():
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import cross_val_score
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    texts, labels = pd.Series(["you idiot", "lovely day", "what an idiot", "a lovely view"]), [1, 0, 1, 0]
    model = make_pipeline(Restorer(prefer=["kys"]), CountVectorizer(), MultinomialNB())
    assert cross_val_score(model, texts, labels, cv=2).tolist() == [1, 1]
    model = pickle.loads(pickle.dumps(model.fit(texts, labels)))
    assert model.predict(["1d10t", "l0v3ly"]).tolist() == [1, 0]
    assert model[:1].transform(["1d10t"]) == ["idiot"] and "Restorer" in repr(model)
    with pytest.raises(CamoError, match="not DataFrame"):
        model.predict(texts.to_frame("text"))


def test_scikit_learn_can_search_the_parameters_and_name_the_features():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.model_selection import GridSearchCV
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    restorer = Restorer()
    assert restorer.fit(X=["1d10t"], y=[1]).fit_transform(["1d10t"], y=[1]) == ["idiot"]
    assert Restorer(**restorer.get_params()) == restorer
    features = make_pipeline(restorer, CountVectorizer())
    assert features.fit(["you 1d10t"]).get_feature_names_out().tolist() == ["idiot", "you"]
    texts, labels = ["just k.y.s now", "just fine now", "just kys now", "just good now"], [1, 0, 1, 0]
    model = make_pipeline(restorer, CountVectorizer(), MultinomialNB())
    search = GridSearchCV(model, {"restorer__prefer": [(), ("kys",)]}, cv=2).fit(texts, labels)
    assert search.best_params_ == {"restorer__prefer": ("kys",)} and restorer.prefer == ()
    with pytest.raises(CamoError, match="parameter"):
        restorer.set_params(language="es")


@pytest.mark.parametrize("apostrophe", "'’‘´\x92")
def test_any_apostrophe_is_left_as_it_is(apostrophe):
    text = "I don't know, it's what we'll do".replace("'", apostrophe)
    assert RESTORER(text).text == text and RESTORER.suspicion([text])[0] < 0.1


def test_a_hashtag_with_no_space_before_it_is_its_own_token():
    assert RESTORER("praise the Lord!#UnitedHolinessCollege #sunday#churchtime").edits == []
    assert RESTORER("so rid#iculous").text == "so ridiculous"


@pytest.mark.parametrize("text", ["it is said /sɔŋ/ or /ɹʌn/ here", "אין כאן זמן", "me dɔ wo paa"])
def test_phonetics_and_other_languages_are_not_turned_over(text):
    assert not any("upside" in edit.technique for edit in RESTORER(text).edits) and RESTORER(text).text.count(
        "ן"
    ) == text.count("ן")


def test_an_invisible_character_is_suspect_only_inside_a_word():
    beside, inside = "Ask \u2066@someone\u2069 for the update\u200b today.\u2063", "Ask for the upd\u200bate today"
    assert RESTORER.suspicion([beside])[0] < 0.3 < 0.7 < RESTORER.suspicion([inside])[0]
    assert RESTORER("you idiot\u200b").text == "you idiot"
