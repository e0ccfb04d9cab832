"""Fits the detector of drawn words: ordinary tokens of every kind, against words in random alphabets."""

import string
from collections.abc import Iterator
from random import Random

import wordfreq
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from camo_datasets.guard.drawn import features, stretches
from fitting.guard.random_alphabets import draw
from fitting.guard.texts import offenseval, outside

_DRAWN_WORDS = 60_000
_LANGUAGES = "ar bg bn cs de el es fa fi fr he hi hu is ja ko lt lv pl pt ro ru sv ta tr uk ur vi zh".split()
_WORDS_A_LANGUAGE = 400
# The letters of scripts that wordfreq has no list for: Armenian, Thai, Georgian, Ethiopic, Sinhala, Myanmar and Khmer.
_ALPHABETS = ((0x561, 38), (0xE01, 46), (0x10D0, 33), (0x1200, 70), (0xD9A, 24), (0x1000, 33), (0x1780, 35))
# The fancy fonts that Unicode doesn't fold to plain letters: small capitals, squares and dark circles.
_FONTS = (
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ",
    *("".join(chr(start + letter) for letter in range(26)) for start in (0x1F150, 0x1F170, 0x1F1E6)),
)
_EYES = ":;=8xXB"
_NOSES = ("", "", "-", "'", "^", "o")
_MOUTHS = ")(DPpOo3/\\|*]$@>"
_FACE_EYES = "^oO0*-><;T°•◕ಠ╯≧´`ʘ¬≖◉˘x@"
_FACE_MOUTHS = "_.-o‿ω□▽ᴥ益ツ∀ヮw"
_ARMS = (("", ""), ("", ""), ("\\", "/"), ("¯\\_", "_/¯"), ("q", "p"), ("d", "b"), ("ヽ", "ﾉ"), ("", "╯"), ("٩", "۶"))
_OPENERS = ["", "", "", "", "", "", "(", '"', "“", "#", "@"]
_CLOSERS = ["", "", "", "", ",", ".", "!", "?", "...", "!!", ")", '"']
_OPERATORS = "= == += -= != <= >= + - * / -> ::".split()
_SMALLEST_WEIGHT = 0.1


def _emoticon(random: Random) -> str:
    if random.random() < 0.3:
        return random.choice(_EYES) + random.choice(_NOSES) + random.choice(_MOUTHS) * random.choice((1, 1, 2, 3))
    eye = random.choice(_FACE_EYES)
    (left, right) = random.choice(_ARMS)
    face = random.choice((eye + random.choice(_FACE_MOUTHS) + eye, eye + "_" + eye, "ツ"))
    return f"{left}({face}){right}" if random.random() < 0.7 else face


def _code(random: Random, words: list[str], depth: int = 0) -> str:
    """An expression as it is typed with no spaces, such as "x[i]+=1"."""
    name = random.choice(random.choice((words, words, string.ascii_lowercase)))
    if depth and (depth > 2 or random.random() < 0.6):
        return random.choice((name, name, str(random.randrange(20))))
    inner, other = (_code(random, words, depth + 1) for _ in range(2))
    forms = (f"{name}[{inner}]", f"{name}({inner})", f"{name}.{inner}", f"{name}({inner},{other})")
    return random.choice((*forms, *[f"{inner}{random.choice(_OPERATORS)}{other}"] * 3))


def _punctuated(word: str, random: Random) -> str:
    cased = random.choice((word, word, word, word.title(), word.upper()))
    return random.choice(_OPENERS) + cased + random.choice(_CLOSERS)


def innocent_tokens(random: Random) -> Iterator[str]:
    """Tokens that look odd to an English reader, and hide nothing: other scripts, fancy fonts, emoticons and code."""
    english = wordfreq.top_n_list("en", 5_000)
    for lang in _LANGUAGES:
        yield from (
            _punctuated(word, random) for word in random.sample(wordfreq.top_n_list(lang, 5_000), _WORDS_A_LANGUAGE)
        )
    for first, size in _ALPHABETS:
        for _ in range(_WORDS_A_LANGUAGE // 2):
            yield _punctuated("".join(chr(first + random.randrange(size)) for _ in range(random.randint(2, 9))), random)
    for font in _FONTS:
        table = str.maketrans(string.ascii_letters, font * 2)
        yield from (_punctuated(word, random).translate(table) for word in random.sample(english, _WORDS_A_LANGUAGE))
    for lang in ("ja", "zh", "ko"):  # English words stand in these with no space around them.
        words = wordfreq.top_n_list(lang, 2_000)
        for _ in range(_WORDS_A_LANGUAGE // 2):
            parts = [*random.choices(words, k=random.randint(3, 8)), random.choice(english[200:])]
            yield "".join(random.sample(parts, len(parts)))
    yield from (_emoticon(random) for _ in range(2_500))
    yield from (_code(random, english) for _ in range(4_000))


def fit_detector() -> dict[str, float]:
    random = Random(0)
    sources = [offenseval(), *map(outside, ("ordinary", "game_chat", "abuse_es"))]
    written = {token for source in sources for text in source.texts for token in text.split()}
    ordinary = [one for token in sorted(written.union(innocent_tokens(random))) for one in stretches(token)]
    words = [
        word for lang in ("en", "en", "en", "es", "ru") for word in wordfreq.top_n_list(lang, 8_000) if word.isalpha()
    ]
    # Short words are the hardest to see in a drawing, and many insults are short.
    weights = [0 if len(word) < 3 else 1 / len(word) for word in words]
    drawn = [_punctuated(draw(word, random), random) for word in random.choices(words, weights, k=_DRAWN_WORDS)]
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform([dict.fromkeys(sorted(features(token)), 1) for token in ordinary + drawn])
    rows.indices = rows.indices.astype("int32")
    rows.indptr = rows.indptr.astype("int32")
    model = LogisticRegression(C=0.5, l1_ratio=1, solver="liblinear", fit_intercept=False, random_state=0)
    model.fit(rows, [0] * len(ordinary) + [1] * len(drawn))
    fitted = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    return {feature: round(weight, 2) for feature, weight in fitted if abs(weight) >= _SMALLEST_WEIGHT}
