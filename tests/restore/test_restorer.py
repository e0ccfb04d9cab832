import json
import pickle
import sys
import unicodedata
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.errors import CamoError
from camo_datasets.restore import RESTORER_FILE, Restorer


@pytest.fixture(scope="module")
def restorer():
    return Restorer()


CAMOUFLAGE = {
    "leetspeak": {"1d10t": "idiot", "$tupid": "stupid", "@ss": "ass", "|<1|_|_": "kill", "vacc1ne": "vaccine"},
    "letters for letters": {"fvck": "fuck", "kiII": "kill", "rnoron": "moron", "azz": "ass"},
    "look-alikes": {
        "іdіоt": "idiot",
        "ѕех": "sex",
        "stúpid": "stupid",
        "ᴡоrтhlеss": "worthless",
        "sĺ⊙Ь": "slob",
    },
    "unknown glyph": {"idꙮot": "idiot", "f🔥ck": "fuck", "govern☃ent": "government"},
    "an emoji for a letter": {"c❤️ons": "coons", "w🌟tbacks": "wetbacks"},
    "fonts": {"ｉｄｉｏｔ": "idiot", "𝓲𝓭𝓲𝓸𝓽": "idiot", "ⓢⓛⓞⓑ": "slob", "ɪᴅɪᴏᴛ": "idiot", "𝐙𝐨𝐫𝐛𝐥𝐚𝐱": "Zorblax"},
    "invisible": {"i\u200bd\u200di\u2060ot": "idiot", "id\xadiot": "idiot", "id" + "\u200b" * 500 + "iot": "idiot"},
    "combining marks": {"i̶d̶i̶o̶t̶": "idiot", "".join(c + "\u0316\u0351" * 20 for c in "fool"): "fool"},
    "punctuation": {"f-a-k-e": "fake", "&n&ũ&/&V&\\&b": "numb", "i..d..i..o..t": "idiot", "m;o:r-o+n": "moron"},
    "spaces": {"k i l l": "kill", "k - i - l - l": "kill", "stu pid": "stupid"},
    "inversion": {"pidstu": "stupid", "ringstagge": "staggering", "fulb3auti": "beautiful"},
    "repeats": {
        "idiooooot": "idiot",
        "1di0tttt": "idiot",
        "lo" + "o" * 200 + "ser": "loser",
        "LOOOSERRR": "LOSER",
        "#liaaaar": "#liar",
    },
    "swaps": {"idoit": "idiot", "disgutsed": "disgusted"},
    "masks": {"f**k": "fuck", "sh*t": "shit", "f#@k": "fuck", "vacc*ne": "vaccine"},
    "missing letters": {"stupd": "stupid", "usless": "useless", "stpd": "stupid"},
    "joined words": {"youidiot": "you idiot", "absolutefilth": "absolute filth"},
    "stray letters": {"xxidiotxx": "idiot"},
    "symbols alone": {"@$$": "ass"},
    "sentences": {"shutupyoumoron": "shut up you moron", "y o u a r e a n i d i o t": "you are an idiot"},
    "markup": {"id<b></b>iot": "idiot", "id&#105;ot": "idiot", "id%69ot": "idiot", "id§aiot": "idiot"},
    "a space or a backspace": {"stup d": "stupid", "ix\bdq\biz\bot": "idiot", "pathe\ufe0ftic": "pathetic"},
    "short leetspeak": {"st4b": "stab", "a55": "ass", "g4y": "gay"},
    "words that no list has": {"#W1nterSale": "#WinterSale", "#tğif": "#tgif", "#ǻskälly": "#askally"},
    "plain letters stay": {"l o n e r s": "loners", "сhоrе": "chore", "fōur-dăy": "four-day"},
    "marks stay": {"......mörön": "......moron", "Ʊnbœ1ēvȁbl€!": "Unbelevable!", "•1d10t•": "•idiot•"},
    "reversed": {"\u202etoidi\u202c": "idiot", "ʇoᴉpᴉ": "idiot"},
    "case": {"@U$ER": "@USER", "IDI0T": "IDIOT", "Mus1ims": "Muslims", "iDi0T": "idiot", "𝐈𝐃𝐈𝐎𝐓": "IDIOT"},
    "surroundings": {
        '("1d10t")!': '("idiot")!',
        "m0r0n,1d10t": "moron,idiot",
        "d0n’t": "don’t",
        "c0vid-19": "covid-19",
    },
}

LEFT_ALONE = {
    "numbers": "3.14 1,000,000 10:30 1st 4am 50% 24/7 455 1337 5e3 1+1=2 10μg 20°C ½ 4x4",
    "prices": "$500 US$5 £5m €3,50",
    "versions and codes": "v2.0.1 H1N1 COVID-19 B12 AR-15 mp3 PS5 R2D2 x86_64 utf-8 C++ 0xDEADBEEF CO₂",
    "names": "Kavanaugh Siobhan Niger Fukuoka Zina Scunthorpe iPhone JenniferSmith O'Neil AT&T",
    "handles and hashtags": "@j0hn @h4ck3r_x @fukk #MAGA2020 #GunControlNow #kag",
    "links": "https://example.com/1d10t b0b@ex4mple.com www.f-a-k-e.org",
    "emoji": "😀 👨‍👩‍👧 🇺🇸 ❤️ 1️⃣ love❤️you :-D <3 ¯\\_(ツ)_/¯",
    "accents": "café naïve résumé rosé niño José Zoë Müller Dončić Nguyễn cafe\u0301",
    "abbreviations": "U.S. U.S.A. e.g. a.m. Ph.D. w/o R&D NWO",
    "compounds": "e-mail lack-luster co-op re-sign anti-Semitic and/or friend(s) s/he file_name.txt rock'n'roll",
    "code and markup": 'b17c4e5 I&#39;ll <b>rain</b> os.path.dirname(path) TypeError("x") B****',
    "names in code": "``symbol`` `a` FileNotFoundError AppliedBinaryRelation",
    "possessives": "crooner's",
    "emphasis": "*really* **bold** _this_ ****",
    "rare words": "crepe steeped inane shirk duck epidemiological peckerwoods",
    "formulas": "Al2O3 y₂ µF h[1] ωt 45s",
    "faces and redactions": "q(^o^)p ಠ_ಠ f***@example.com",
    "other scripts": "हिंदी Привет λόγος 你好 مرحبا सावधानियाँ می\u200cخواهم",
}


@pytest.mark.parametrize("kind", CAMOUFLAGE)
def test_restores_one_word_in_clean_text(restorer, kind):
    for hidden, plain in CAMOUFLAGE[kind].items():
        assert restorer(f"they  said {hidden} to me\n").text == f"they  said {plain} to me\n"


@pytest.mark.parametrize("kind", LEFT_ALONE)
def test_leaves_alone(restorer, kind):
    for word in LEFT_ALONE[kind].split():
        assert restorer(f"I saw {word} there today").edits == [], word


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "health care may be a lot for any one",
        "the pen is mightier",
        "1,2,3,4,5",
        "row = [0, 0, 0, 0, 1, 0, 0, 0, 0]",
        "it was 9 - 2 at the end",
        'keys = ("a", "b", "c")',
        "n = a[s]*s",
        "run sed s/a/s/",
        "my postcode is LO5 3RS",
        "options D, I, E are open",
        "@USER @USER @USER @USER URL",
        "@USER Yes. Debunked. URL",
        "#DOWN_WITH_GOVERNMENT_CORRUPTION so,,,arguable #Child-#Care",
        "kkkkk \u3164((",
        "abc,def,ghi,jkl",
        "item | cost | size | name | date",
        "El niño está aquí y no quiere comer más",
        "Je suis très fâché contre toi, crétin",
        "Das ist für mich überhaupt nicht schön",
        "Привет, как дела? Нет, сор в хате",
        "Он не в теме, а ты?",
        "ха ха ха",
        "το και",
        "Bugün hava çok güzel",
        "Zażółć gęślą jaźń",
        "Tôi không biết điều đó",
        "Habari za asubuhi rafiki yangu mpendwa",
    ],
)
def test_leaves_plain_and_foreign_texts_alone(restorer, text):
    assert restorer(text) == (text, [])


@pytest.mark.parametrize(("written", "meant"), [("mסrסn", "moron"), ("a glass of rosé", "a glass of rosé")])
def test_close_calls(restorer, written, meant):
    assert restorer(f"they said {written} to me").text == f"they said {meant} to me"


def test_edits_point_into_the_input(restorer):
    assert restorer("You 1d10t, f-a-k-e!").edits == [Edit(4, 9, "idiot", "glyphs"), Edit(11, 18, "fake", "separators")]


@pytest.mark.parametrize(("period", "mark"), [(2, "-"), (4, "."), (4, "..."), (7, "!")])
def test_drops_a_mark_that_recurs_through_the_text(restorer, period, mark):
    text = "You are a truly stup1d person and everybody knows that"
    marked = mark.join(text[at : at + period] for at in range(0, len(text), period))
    assert restorer(marked).text == text.replace("1", "i")


def test_is_bolder_in_a_text_that_is_clearly_camouflaged(restorer):
    assert restorer("the café garden").text == "the café garden"
    assert restorer("the b3@ut1ful rosé g@rd3n").text == "the beautiful rose garden"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lang", "hidden", "plain", "clean"),
    [
        ("es", "el n1ño es un c4br0n", "el niño es un cabrón", "¿Aqui esta el pingüino? You are nice"),
        ("fr", "espèce d'1mb3c1le, qu'il c0nn@rd", "espèce d'imbécile, qu'il connard", "L'été, c'est à cœur ouvert"),
        ("de", "Sch3iße, du @r$chl0ch", "Scheiße, du arschloch", "Hundeleinenhalter grüßen die Straße"),
        ("it", "p3rché sei uno $tr0nz0", "perché sei uno stronzo", "Dell'arte, un po' più in città"),
        ("nl", "wat een kl00tz4k", "wat een klootzak", "Het is één mooie dag"),
        ("pl", "ty gł-u-p-i 1d10to", "ty głupi idioto", "Zażółć gęślą jaźń"),
        ("tr", "sen bir 4pt4l", "sen bir aptal", "Bugün hava çok güzel"),
        ("ru", "ты дyp@к", "ты дурак", "Привет, как дела? Купил iPhone"),
        ("pt", "você é um 1d10ta sem cor4ção", "você é um idiota sem coração", "Disse-me que não há ninguém"),
    ],
)
def test_other_languages(lang, hidden, plain, clean):
    assert [result.text for result in Restorer(lang).batch([hidden, clean])] == [plain, clean]


def test_a_swap_is_undone_in_an_inflection_that_no_list_has():
    assert Restorer("es")("ojalá alguien te estragnulara").text == "ojalá alguien te estrangulara"


def test_a_number_is_parted_from_its_words_where_words_are_run_together(restorer):
    assert restorer("theydrove about30miles tothe nextcity").text == "they drove about 30 miles to the next city"


@pytest.mark.slow
def test_alphabets_can_be_withheld_and_glyphs_learnt(restorer):
    hidden, withheld = "such a ЖЖꙮЯꙮ∩ and |)|_||\\/||3", Restorer(alphabets=False)
    assert restorer(hidden).text.endswith("dumb")
    assert not {"moron", "dumb"} & set(withheld(hidden).text.split())
    assert withheld("1d10t іdіоt").text == "idiot idiot"
    pairs = [("man", "ЖЖan"), ("some", "soЖЖe"), ("more", "ЖЖꙮre"), ("rain", "Яai∩"), ("not", "nꙮt")]
    taught = withheld.learn_glyphs(pairs)
    assert {glyph: letter for glyph, letter, _ in taught.sightings} == {"ЖЖ": "m", "ꙮ": "o", "Я": "r", "∩": "n"}
    assert taught(hidden).text.startswith("such a moron ")


@pytest.fixture(scope="module")
def learnt(restorer):
    noise = "1d10t idoit f-a-k-e zor\u200bq @secretname www.secretsite.com/path jo@secretmail.org 5551234"
    texts = [f"the grumpkins and stupdex {word} {noise}" for word in ("came", "went", "left", "stayed")]
    return restorer.learn([*texts, *["a lonelyword here"] * 5, *(f"a lonelyword here {n}" for n in range(5))])


def test_learns_a_domains_words(restorer, learnt):
    assert restorer("the grump#ins came").text != "the grumpkins came"
    assert learnt("the grump#ins came").text == "the grumpkins came"
    assert learnt("you idoit").text == "you idiot"


def test_saves_no_camouflage_private_detail_or_word_of_a_single_text(learnt, tmp_path):
    learnt.save(tmp_path)
    saved = json.loads((tmp_path / RESTORER_FILE).read_text())
    assert saved["vocabulary"] == {"and": 4, "grumpkins": 4, "stupdex": 4, "the": 4}


def test_survives_saving_and_pickling(learnt, tmp_path):
    taught = learnt.learn_glyphs([("not", "nꙮt")])
    taught.save(tmp_path / "new")
    expected = taught("grump#ins are ꙮdd")
    pickled = pickle.dumps(taught)
    assert len(pickled) < 1000
    for copy in (Restorer.load(tmp_path / "new"), pickle.loads(pickled)):
        assert copy == taught
        assert copy("grump#ins are ꙮdd") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ('{"format": 3}', "Upgrade"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1, "lang": "en", "alphabets": true, "vocabulary": {"a": -1}, "sightings": []}', "damaged"),
    ],
)
def test_explains_a_file_it_cannot_load(tmp_path, content, message):
    if content:
        (tmp_path / RESTORER_FILE).write_text(content)
    with pytest.raises(CamoError, match=message):
        Restorer.load(tmp_path)


def test_explains_bad_input(restorer):
    for mistake, message in [
        (lambda: Restorer("xx"), "language"),
        (lambda: restorer(None), "missing"),
        (lambda: restorer.batch("one text"), "list of texts"),
        (lambda: restorer.learn(["fine", 3]), "row 1"),
        (lambda: restorer.learn_glyphs(["ab"]), "pair"),
    ]:
        with pytest.raises(CamoError, match=message):
            mistake()


FRAGMENTS = st.sampled_from(
    [
        *"aeikls13 .-*|@#'\n\u200b\u0301\ud800ß𝐢İ我",
        "1d10t",
        "k i l",
        "stu pid",
        "x.com/",
        "ooooo",
        "\u202e",
        "ʇoᴉ",
        "\U000e0068\U000e0069",
    ]
)
TEXTS = st.lists(FRAGMENTS | st.characters(), max_size=40).map("".join)


@given(st.lists(TEXTS, max_size=8))
def test_edits_are_sound_and_independent_of_the_cache(restorer, texts):
    results = restorer.batch(texts)
    for text, result in zip(texts, results, strict=True):
        assert apply_edits(text, result.edits) == result.text
        bounds = [0, *(at for edit in result.edits for at in edit[:2]), len(text)]
        assert bounds == sorted(bounds)
        assert all(text[start:end] != replacement for start, end, replacement, _ in result.edits)
        for start, end, readings in restorer.readings(text):
            assert 0 <= start < end <= len(text)
            assert 0 < sum(one.probability for one in readings) < 1.001
    assert all(0 <= one <= 1 for one in restorer.suspicion(texts))
    restorer._decoder.reader.read.clear()
    assert restorer.batch(texts[::-1]) == results[::-1]


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["!", "!@#$%^&*|", "a", "1.", "a ", "f*** ", "\u200b", "\u0301\u0316", "abcd."])
def test_long_runs_take_linear_work(restorer, monkeypatch, unit):
    """Calls are counted, not timed. Unicode normalisation is quadratic inside one call, so its inputs must be short."""
    normalize = unicodedata.normalize
    lengths = [0]
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))

    def calls(size):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            restorer("x" + unit * (size // len(unit)))
        finally:
            sys.setprofile(None)
        return len(events)

    restorer("x" + unit * 100)
    assert calls(4000) < 5 * calls(1000) + 10_000
    text = "x" + unit * (100_000 // len(unit))
    result = restorer(text)
    assert apply_edits(text, result.edits) == result.text
    assert max(lengths) < 200


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("to pe\\u0065 on #KA\\u0047", "to pee on #KAG"),
        ("a d.i.s.g.r.ac.e", "a disgrace"),
        ("t e r r i b l e 🆗", "terrible 🆗"),
        ("no sǝǝƃnɟǝɹ! Legalise Marijana! unƃ control", "no refugees! Legalise Marijuana! gun control"),
        ("@ɹǝsn is ǝpnɹ.", "@user is rude."),
    ],
)
def test_a_trick_is_undone_without_spoiling_what_is_beside_it(text, plain):
    assert Restorer()(text).text == plain


def test_joins_that_compete_for_a_token_never_overlap():
    assert Restorer()("U.S. c onservatives are ce remonies UR L").text.startswith("U.S. conservatives are ceremonies")
    words, random = "u.s. a i as the us conservatives ceremonies traitors idiots another into".split(), Random(0)
    for _ in range(400):
        cut = [
            f"{word[:at]} {word[at:]}".strip() for word in random.choices(words, k=6) for at in [random.randrange(4)]
        ]
        text = " ".join(cut)
        rewrite = Restorer()(text)
        assert apply_edits(text, rewrite.edits) == rewrite.text
