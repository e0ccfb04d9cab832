"""Generates what ordinary texts hold, and what a careless reader takes for a disguised word.

Real text has too few of each. There is a generator for each register of restore/shapes.py, and one of rare words.
"""

import string
from functools import cache
from itertools import accumulate
from random import Random

from rapidfuzz import process
from rapidfuzz.distance import OSA

from camo_datasets.engine.languages import get_language
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.lexicon import foreign_words
from camo_datasets.restore.word_lists import listed

_UPPER = string.ascii_uppercase
_LOWER = string.ascii_lowercase
_DIGITS = string.digits
_LEET_DIGITS = dict(zip("aeiost", "431057", strict=True))
_FOREIGN_LANGUAGES = "ru ru ru uk bg el el pl pl cs tr sv nl id vi".split()
_GREEK = "αβγδεηθκλμνπρστφχωΔΣΩ"
_ELEMENTS = "H C N O S P K F Na Cl Al Fe Ca Si Mg Cu Zn Ti Li As Se Ba".split()
_UNITS = "s m g h d k x p mg ml kg km mm cm kb gb Hz kW mAh ft lb oz min sec µF µm µs μg Ω kΩ °C m² m³".split()
_COMMANDS = "ls cd rm cp mv ps sed awk grep git tar ssh cat du df chmod npm pip apt curl".split()
_SHORT_NAMES = "arr idx cnt tmp buf ptr len str val res obj ctx cfg src dst err fn cb num msg req el ms".split()
# The first code point of each script's letters, and of its vowel signs if it has them.
_SCRIPTS = (
    (0x915, 0x93E),
    (0x995, 0x9BE),
    (0xE01, 0xE34),
    (0x627, 0),
    (0x5D0, 0),
    (0x3042, 0),
    (0x4E00, 0),
    (0xAC00, 0),
)


@cache
def common_words() -> list[str]:
    return [word for word in _english()[:5_000] if word not in get_language("en").insults]


@cache
def rare_words() -> list[str]:
    """Mostly names and terms of art. Those that are a slip from a commoner word are no less innocent."""
    return [word for word in _english()[25_000:110_000] if len(word) > 3][::10]


@cache
def words_near_an_insult() -> list[str]:
    """The dictionary's uncommon words that are a slip from an insult."""
    insults = sorted(get_language("en").insults)
    words = [word for word in _english()[8_000:80_000] if word not in insults and in_dictionary(word, "en")]
    return [word for word in words if process.extractOne(word, insults, scorer=OSA.distance, score_cutoff=1)]


@cache
def other_languages_words() -> list[str]:
    english = set(_english())
    return sorted(word for word in foreign_words() if word not in english and word.isalpha())[::10]


@cache
def _english() -> list[str]:
    return [word for _, words in listed("en") for word in words if word.isalpha() and word.isascii() and len(word) > 2]


def _some(characters: str, least: int, most: int, random: Random) -> str:
    return "".join(random.choices(characters, k=random.randint(least, most)))


def _long_name(random: Random) -> str:
    """A programmer's name of several words, some of them rare or cut short."""
    words = random.sample(common_words(), random.choice((2, 2, 3, 4)))
    at = random.randrange(len(words))
    words[at] = random.choice((words[at], words[at], words[at][: random.randint(1, 5)], random.choice(rare_words())))
    titles = [word.title() for word in words]
    camel_case = ["".join(titles)] * 3 + [words[0] + "".join(titles[1:]), words[0].upper() + "".join(titles[1:])]
    return random.choice([*camel_case, "".join(words[:2]), "".join(words[:3]), "_".join(words), ".".join(words)])


def _name(random: Random) -> str:
    word, other = random.sample(common_words(), 2)
    letter = random.choice(_LOWER)
    numbered = letter + _some(_DIGITS, 1, 2, random)
    compounds = [f"{word}_{other}", word + other, word.title() + other.title(), f"__{word}__", f"'{word}'"]
    compounds.append(_long_name(random))
    return random.choice([letter] * 6 + [numbered, word, word, random.choice(_SHORT_NAMES), random.choice(compounds)])


def _expression(random: Random, depth: int = 2) -> str:
    if depth == 0 or random.random() < 0.2:
        return _name(random) if random.random() < 0.75 else _some(_DIGITS, 1, 2, random)
    left = _expression(random, depth - 1)
    right = _expression(random, depth - 1)
    operator = random.choice("+ - * * * / ** % ^ | & < > == != += -> . :: << && ||".split())
    name = _name(random)
    forms = [left + operator + right] * 3 + [f"{name}[{left}]"] * 2 + [f"{name}({left})", f"{name}({left},{right})"]
    return random.choice([*forms, f"({left}{operator}{right})", random.choice("*&!-$~") + name, name + "++"])


def code(random: Random) -> str:
    """A statement, a formula, a shell command, a format string or a regular expression."""
    word, other = random.sample(common_words(), 2)
    short = _some(_LOWER, 1, 3, random)
    another = _some(_LOWER, 1, 3, random)
    pattern = "".join(random.choices([short, r"\d", r"\s", r"\w+", "[a-z]", ".*", f"({another})", "?", "|", "$"], k=3))
    callee = random.choice((_long_name(random), _long_name(random), short.upper() + word.title(), short + word))
    mask = random.choice(("ff", "00", "7f", _some(string.hexdigits, 2, 2, random))) * random.randint(1, 4)
    ending = random.choice(("", "/%s", ":%d", "\\n"))
    arguments = [f"-{short}", f"--{word}", f"*.{short}", f"s/{short}/{another}/" + _some("g", 0, 1, random)]
    arguments += [
        f"${word}",
        f"${short}",
        f"~/{word}/{short}",
        f"{word}.{short}",
        f"C:\\{word}\\{other}",
        f"^{pattern}",
    ]
    return random.choice(
        [
            _expression(random),
            _expression(random),
            f"{_name(random)} {random.choice(('=', '=', '+=', '=='))} {_expression(random)}" + _some(";", 0, 1, random),
            f"{random.choice(('return', 'if', 'while', 'print'))} {_expression(random)}",
            f"{_name(random)}={_expression(random, 1)};",
            f"{random.choice(('class', 'raise', 'def', 'if'))} {callee}({_name(random)}, {_name(random)}):",
            " ".join([random.choice(_COMMANDS), *random.sample(arguments, random.randint(1, 2))]),
            " ".join([random.choice(_COMMANDS), *random.sample(arguments, random.randint(1, 2))]),
            f"{random.choice(('', 'return ', 'import '))}{word}.{_long_name(random)}{random.choice(('', '()', ','))}",
            f"{word} = {_long_name(random)}({_long_name(random)})",
            f"__{word}{other}__",
            f'{word}(["{_name(random)}", "{_long_name(random)}{_some(_DIGITS, 0, 2, random)}"])',
            f"{word}({_name(random)} & 0x{mask})",
            f'{word}("%{random.choice("sdrf")}{ending}")',
        ]
    )


def _face(random: Random) -> str:
    eye = random.choice("ಠ◔•^^^>°ʘ◕¬oOTx;*@-=0uಥ´・≧")
    inside = eye + random.choice("__◡‿ω.-o▽3wvДᴥ﹏") + {">": "<", "≧": "≦", "´": "`"}.get(eye, eye)
    left, right = random.choice(
        ("  ", "  ", "  ", "\\/", "qp", "db", "oo", "ヽノ", " っ", "ᕕᕗ", "<>", "mm", " v", "٩۶")
    )
    sideways = random.choice((":", ";", "x", "X", "=", ">:", "8", "B")) + _some("-'^o", 0, 1, random)
    return random.choice([inside, *[f"{left}({inside}){right}".strip()] * 3, sideways + random.choice(")(DPpO3|/S*$")])


def _id_near_a_word(random: Random) -> str:
    """Among millions of ids, some come within a character or two of a word in leetspeak."""
    word = random.choice(random.choice((common_words(), sorted(get_language("en").insults))))[:7]
    leet = "".join(_LEET_DIGITS.get(letter, letter) if random.random() < 0.7 else letter for letter in word)
    before, after = random.choice(((0, 1), (0, 2), (0, 2), (1, 1), (2, 0), (2, 3)))
    characters = _UPPER + _DIGITS * 3
    extra = [_some(characters, count, count, random) for count in (before, after)]
    return extra[0] + leet.upper() + extra[1] if sum(map(str.isdigit, leet)) > 1 else _some(characters, 5, 7, random)


def identifier(random: Random) -> str:
    """An id, a model number, a postcode, a formula of science, a move in chess or a face."""

    def some(characters: str, least: int = 1, most: int = 0) -> str:
        return _some(characters, least, max(least, most), random)

    digits = random.choice((_DIGITS, "₀₁₂₂₃₄"))
    word = random.choice(common_words())
    return random.choice(
        [
            some("0123456789abcdef", 6, 12),
            some(_UPPER + _DIGITS * 2, 4, 8),
            _id_near_a_word(random),
            _id_near_a_word(random),
            some("BELSTHNOP", 1, 2) + some("013457") + " " + some("013457") + some("STREDLN", 2),
            some("013457", 1, 2) + random.choice(_UNITS[:12]),
            some(_UPPER) + some("013457", 1, 2) + some("stS", 0, 1),
            "-".join(some(_UPPER + _DIGITS * 2, 3, 4) for _ in range(random.randint(2, 3))),
            some(_UPPER + _LOWER + _DIGITS * 2, 8, 12),
            some(_UPPER, 1, 3) + some("-", 0, 1) + some(_DIGITS, 1, 3) + some("sdxiST", 0, 1),
            some(_LOWER, 1, 2) + some(_DIGITS, 1, 3),
            some(_UPPER) + some(_DIGITS) + ":" + some(_UPPER) + some(_DIGITS, 1, 2),
            some(_UPPER, 1, 2) + some(_DIGITS, 1, 2) + " " + some(_DIGITS) + some(_UPPER, 2),
            some(_UPPER) + some(_DIGITS) + some(_UPPER) + " " + some(_DIGITS) + some(_UPPER) + some(_DIGITS),
            "".join(element + some(digits, 0, 1) for element in random.sample(_ELEMENTS, random.randint(2, 3))),
            some(_DIGITS, 1, 3) + some(" ", 0, 1) + random.choice(_UNITS) + random.choice(("", "", "/s", "/h", "/min")),
            some(_GREEK) + some(_LOWER, 0, 1) + some("²₀₁", 0, 1),
            some(_LOWER + _UPPER) + some("₀₁₂₃²³ⁿᵢ"),
            some(_UPPER, 1, 3) + some("-", 0, 1) + some("αβγκ") + some(_DIGITS + _UPPER, 0, 1),
            f"{random.choice(('sin', 'cos', 'f', 'g', 'log'))}({some('θφωαx')})",
            f"{word[0]}{len(word) + random.randint(0, 8)}{word[-1]}",  # Like "i18n".
            some("KQRBN") + some("x", 0, 1) + some("abcdefgh") + some("12345678") + some("+#", 0, 1),
            some(_DIGITS, 1, 2) + some("evx") + some(_DIGITS, 1, 2),
            some("13457") + some("eevxokmh") + some("013457"),
            _face(random),
            _face(random),
            _face(random),
        ]
    )


def _in_another_script(random: Random) -> str:
    letters, signs = random.choice(_SCRIPTS)
    syllables = [
        chr(letters + random.randrange(20)) + (chr(signs + random.randrange(4)) if signs else "")
        for _ in range(random.randint(1, 4))
    ]
    if letters > 0x3000 and random.random() < 0.5:  # These scripts have no spaces to set a Latin word apart.
        syllables.insert(random.randrange(len(syllables)), _some(random.choice((_LOWER, _UPPER)), 1, 2, random))
    return "".join(syllables)


def prose(random: Random) -> str:
    """Markup, a redaction, an abbreviation, a list of letters or a word in another script."""
    word, other = random.sample(common_words(), 2)
    tag = random.choice(("b", "i", "p", "s", "u", "a", "em", "li"))
    return random.choice(
        [
            random.choice(("Mr", "Witness", "patient", "the")) + " " + random.choice(_UPPER) + _some("*", 2, 6, random),
            ", ".join(_some(_UPPER, 3, 5, random)),
            random.choice((f"<{tag}>{word}</{tag}>", f"[{tag}]{word}[/{tag}]", f"<{tag}>{word} {other}</{tag}>")),
            word + random.choice(("&#39;s", "&#8230;", "&nbsp;", "<br>", "&quot;", "(s)", "â€™s", "™", "*")),
            random.choice(("*{}*", "**{}**", "_{}_", "~~{}~~", "`{}`", "``{}``", "<{}>", "[{}]", "|{}|")).format(word),
            word + random.choice(("|", "•", "·", "・・・", "+", "&", "=", "->", "~", "#", ";", ":", "\\")) + other,
            random.choice("&/").join(_some(random.choice((_UPPER, _LOWER)), 2, 2, random)),
            ".".join(_some(random.choice((_UPPER, _UPPER, _LOWER)), 2, 3, random)) + ".",
            _in_another_script(random),
            _in_another_script(random),
        ]
    )


@cache
def _frequent_words(lang: str) -> tuple[list[str], list[float]]:
    """A language's words, and their frequencies added up."""
    costed = [(word, cost) for cost, words in listed(lang) for word in words if word.isalpha()]
    return [word for word, _ in costed], list(accumulate(10**-cost for _, cost in costed))


def foreign_sentence(random: Random) -> str:
    """Words of another language, as often as it uses them. The real texts have none in Cyrillic or Greek."""
    words, frequencies = _frequent_words(random.choice(_FOREIGN_LANGUAGES))
    chosen = random.choices(words, cum_weights=frequencies, k=random.randint(2, 8))
    chosen += random.choices(
        words, k=random.choice((0, 0, 1, 3))
    )  # Most of these are too rare for the restorer's lists.
    sentence = " ".join(random.sample(chosen, len(chosen)))
    return random.choice((str, str.capitalize))(sentence) + random.choice(("", "", ".", "?", "!"))


def _name_near_an_insult(random: Random) -> str:
    insult = random.choice(sorted(word for word in get_language("en").insults if len(word) > 3))
    at = random.randrange(1, len(insult))
    accents = {"a": "áä", "e": "é", "i": "í", "o": "óö", "u": "úü"}.get(insult[at])
    changed = insult[:at] + random.choice(accents or [insult[at] + one for one in "aeihs"]) + insult[at + 1 :]
    return random.choice((changed, insult + random.choice(("al", "e", "i", "er")))).capitalize()


def rare_word(random: Random) -> str:
    """A name, a handle, a term of art or a word of another language."""
    common = random.choice(common_words())
    rare = random.choice(rare_words())
    foreign = random.choice(other_languages_words())
    handle = "@" + common.translate(str.maketrans("oe", "03"))
    options = [rare, rare.capitalize(), foreign, foreign.capitalize(), foreign.capitalize(), handle]
    options += [
        common + random.choice(common_words()),
        rare + common,
        rare + "'s",
        *random.sample(words_near_an_insult(), 3),
    ]
    return random.choice(
        [*options, rare.capitalize() + common.capitalize(), _name_near_an_insult(random), _name_near_an_insult(random)]
    )
