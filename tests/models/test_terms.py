import pickle
import random
import unicodedata

import pytest

from camo_datasets import CamoError
from camo_datasets.models import terms as terms_module
from camo_datasets.models.automaton import Automaton
from camo_datasets.models.folding import Alignment, fold
from camo_datasets.models.terms import Hit, Terms


def nfd(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("line", "flagged", "passed"),
    [
        ("idiot", "You IDIOT!", "idiotic"),
        ("kill  yourself", "kill\n yourself", "kill time yourself"),
        ("#scam", "a #scam", "a scam"),
        # Punctuation is part of a term.
        ("a$$", "what an a$$", "a $$ restaurant"),
        ("f*ck", "f*ck it", "fck it"),
        ("f***", "f*** it", "fine"),
        ("sh|t", "sh|t", "sh t"),
        ("[deleted]", "it says [deleted]", "I agree"),
        ("18+", "18+ only", "I am 18"),
        ("wtf?", "WTF?!", "net wt 5 oz"),
        ("c++", "c++", "ccc"),
        ("(.)(.)", "(.)(.)", "ab"),
        ("/r/incels", "see /r/incels", "r"),
        ("literal:/pol/", "on /pol/", "police"),
        ("literal:*sigh*", "*sigh*", "sight"),
        # Wildcards.
        ("idiot*", "idiotic", "midiot"),
        ("*hole", "arsehole", "holes"),
        ("$hit*", "$hitty", "hitty"),
        ("*@ss", "dumb@ss", "cl@ssic"),
        ("*🖕*", "a🖕🏽b", "👍"),
        ("*屎*", "吃屎吧", "吃饭吧"),
        ("*discord.gg/*", "https://discord.gg/abc", "discordxgg/abc"),
        ("f*ck*", "f*cking", "fucking"),
        ("kill *", "kill them", "killer"),
        # Patterns.
        ("/ba+d/", "sinBAAAD", "bd"),
        ("/^idiot/gm", "you\nidiot", "you idiot"),
        ("/you’re bad/", "you're bad", "your bad"),
        ("/débile/", nfd("débile"), "debile"),
        (r"/\u200b/", "a\u200bb", "ab"),
        # Where a word ends.
        ("傻逼", "你是傻逼吗", "你很傻"),
        ("idiot", "你真是个idiot啊", "你真是个idiots啊"),
        ("死ね", "お前は死ねばいい", "死ぬ"),
        ("バカ", "お前はバカだ", "バカンス"),
        ("ควาย", "ไอ้ควายตัวนี้", "ความ"),
        ("หี", "ไอ้หีนี่", "เหี้ย"),
        ("시발", "이 시발아", "시발점"),
        ("병신", "병신들은 가라", "질병신고"),
        ("병신", "병신ㅋㅋ", "병 신"),
        ("idiot", "너는 idiot이야", "idiot_"),
        ("कम", "बहुत कम है", "कमीना"),
        ("ना", "ना जी", "कमीना"),
        ("idiot", "idiot™", "idiottm"),
        ("idiot", "you\u200bidiot", "idiot\u00adic"),
        ("idiot", "❤\ufe0fidiot", "e\u0301idiot"),
        # Equal text.
        ("you’re", "you're", "youre"),
        ("you're", "you’re", "you re"),
        ("débile", nfd("DÉBILE"), "debile"),
        (nfd("débile"), "débile", "debile"),
        ("cafe", "cafe", nfd("café")),
        ("병신", nfd("병신"), "벼"),
        ("バカ", "ﾊﾞｶ", "ﾊｶ"),
        ("straße", "STRASSE", "strase"),
        ("μαλάκας", "ΜΑΛΆΚΑΣ", "μαλάκα"),
        ("sik", "SİK", "sık"),
        ("SİK", "sik", "sık"),
        ("kaltık", "KALTIK", "kaltik"),
        ("KALTIK", "kaltık", "kaltak"),
        ("idiot\u200b", "an idiot.", "idiotic"),
        ("idiot", "ｉｄ\u200bｉｏｔ", "id iot"),
    ],
)
def test_what_a_line_matches(line, flagged, passed):
    terms = Terms([line])
    assert (flagged in terms, passed in terms) == (True, False)


@pytest.mark.parametrize(
    "line", ["id[i1]ot", r"moron\w*", "(dumb|lame)ass", "idiot|moron", "kill.*you", "^idiot", "no{2,}b", "[fp]uck"]
)
def test_a_pattern_without_slashes_is_refused_unless_it_is_marked_literal(line):
    with pytest.raises(CamoError, match="between slashes"):
        Terms([line])
    assert Terms([f"literal:{line}"]).find(line) == [Hit(line, 0, len(line))]


@pytest.mark.parametrize(
    ("line", "message"),
    [("\u200b", "match nothing"), ("f*", "large share"), ("a" * 1001, "limit"), ("/(a/", "valid"), ("a\0", "0000")],
)
def test_a_line_that_cannot_work_is_refused(line, message):
    with pytest.raises(CamoError, match=message):
        Terms([line])


def test_hits_overlap_and_point_into_the_original():
    text = "  Straße…  Kill \n YOURSELF, ﬁends"
    terms = pickle.loads(pickle.dumps(Terms(["yourself", "Kill yourself", "kill", "fiend*", "/s{2}e/", "kill"])))
    assert [(hit.term, text[hit.start : hit.end]) for hit in terms.find(text)] == [
        ("/s{2}e/", "ße"),
        ("kill", "Kill"),
        ("Kill yourself", "Kill \n YOURSELF"),
        ("yourself", "YOURSELF"),
        ("fiend*", "ﬁend"),
    ]
    assert terms.words == ["yourself", "kill yourself", "kill", "fiend"]


def test_nothing_is_special_in_literal_phrases():
    phrases = ["/pol/", "idiot*", "id[i1]ot", "literal:x", "＊ab"]
    terms = Terms.literal(phrases)
    assert [[hit.term for hit in terms.find(phrase)] for phrase in phrases] == [[phrase] for phrase in phrases]
    assert "police idiotic id1ot x cab" not in terms
    assert "anything" not in Terms.literal([])


def test_a_slow_pattern_is_named(monkeypatch):
    monkeypatch.setattr(terms_module, "_PATTERN_SECONDS", 0.01)
    with pytest.raises(CamoError, match="took over"):
        Terms(["/(a|aa)+$/"]).find("a" * 200 + "b")


def test_the_automaton_finds_what_a_plain_search_finds():
    rng = random.Random(0)
    for _ in range(300):
        keys = {"".join(rng.choices("ab", k=rng.randint(1, 5))) for _ in range(8)}
        text = "".join(rng.choices("aabbc", k=30))
        expected = {(key, end) for key in keys for end in range(31) if text[:end].endswith(key)}
        assert sorted(Automaton(keys).search(text)) == sorted(expected)


def test_every_folded_character_points_at_its_source():
    rng = random.Random(0)
    alphabet = "aI ß\n\u0301\u200b\u200d\u00a0İΣ™ﬁ¨´한\u1161ｶﾞ😀\ufe0f\ud83dꭰ\x1c\ufdfa"
    for _ in range(2000):
        text = "".join(rng.choices(alphabet, k=rng.randint(1, 8)))
        folded = fold(text)
        alignment = Alignment(text, folded)
        for place, character in enumerate(folded):
            start, end = alignment.span(place, place + 1)
            assert character == " " or character in fold(text[start:end])
