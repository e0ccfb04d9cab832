"""Classes of characters that several parts of the restorer need."""

import html
import re
from urllib.parse import unquote

import regex

OPENERS = "\"'([{“‘«„¿¡*_@#~<`"
CLOSERS = ".,!?:;\"')]}”’»…*_~>`\ufffc\ufffd"
APOSTROPHES = "'’‘´\x92"  # The last is Windows-1252's, read as Latin-1.
PLAIN_APOSTROPHES = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
# Some pictographs are letters too, and are left out here.
EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D--[©®Ⓜ🅰🅱🅾🅿ℹ]]"
MARKUP = "|".join(
    [
        r"</?[A-Za-z][^<>]{0,80}>|<!--.{0,80}?-->",  # HTML
        # BBCode. An opening tag could be an index, as in a[i], so it must start the token, close, or cut a word.
        r"\[/[a-z]{1,8}\]|(?<=[A-Za-z]{2})\[[bius]\](?=[A-Za-z]{2})",
        r"(?:(?<!\S)|(?=\[\S{2,80}?\[/))\[[a-z]{1,8}(?:=[^\]]{1,40})?\]",
        r"§[0-9a-fk-or]|&#[0-9a-f]{6}(?!;)|\x1b\[[0-9;]*m",  # The colour codes of games and terminals
    ]
)
ESCAPE = r"&#?\w{2,8};|(?:%[0-9A-Fa-f]{2})++|\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2}"
UPSIDE_DOWN = str.maketrans(
    "ɐqɔpǝɟƃɓɥᴉıɾʞןꞁɯudbɹʇnʌʍʎ˙¿¡∀ƆƎℲ⅁ſ⅂˥WԀꓤ⊥┴∩ΛM⅄',", "abcdefgghiijkllmnpqrtuvwy.?!ACEFGJLLMPRTTUVWY,'"
)
TURNED_LETTER = re.compile("[ɐɔǝɟƃɥᴉɾʞɯɹʇʌʍʎן]")

is_emoji = regex.compile(f"(?V1){EMOJI}").fullmatch
# The signs that people type beside words: punctuation, money, arrows, bullets, hearts, stars and the rest of Latin-1.
is_usual_sign = regex.compile(
    r"(?![\u2300-\u23ff\u27c0-\u2e7f](?<=\p{P}))"  # Brackets for mathematics and for old manuscripts.
    r"[\p{P}\p{Sc}\x00-\u02ff\u2100-\u21ff\u2212\u2260-\u2265\u25a0-\u25cf\u2600-\u27bf\u3000-\u303f\uff00-\uffff]"
).match
# Invisible characters and combining marks. A lone combining letter stays, since it may stand for that letter.
PADDING = regex.compile(
    r"(?V1)(?:[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Me}\u2800\x00-\x08[\p{Mn}--[\u0363-\u036f\u1dd3-\u1df4]]]|\p{Mn}{2,}+)++"
)
# Apps and copying leave these beside words, so they are taken off but are no sign of purpose.
EDGE_PADDING = regex.compile(r"^[\p{Cf}\u2800]++|(?<![\p{Cf}\u2800])[\p{Cf}\u2800]++(?=\p{P}*$)")
may_hold_markup = re.compile(r"[<\[&%\\§\x1b]").search  # Or an escape. It is quicker than looking for either.
has_letter_run = re.compile(r"(.)\1\1", re.IGNORECASE).search
_ESCAPE = re.compile(ESCAPE)
_LONG_RUN = re.compile(r"([^*])\1{3,}")
_LEAD = regex.compile(rf"(?V1)[-.{regex.escape(OPENERS)}{EMOJI}]*+")
_TRAIL = regex.compile(rf"(?V1r)(?:&(?:amp|gt|lt);|[-+{regex.escape(CLOSERS)}™©®{EMOJI}])*")


def edges(token: str) -> tuple[int, int]:
    """Where the punctuation that may open a word ends, and where that which may close it starts."""
    lead = 0 if token[:1].isalnum() else _LEAD.match(token).end()  # type: ignore[union-attr]
    trail = len(token) if token[-1:].isalnum() else _TRAIL.match(token).start()  # type: ignore[union-attr]
    return lead, trail


def shorten_runs(word: str) -> str:
    """Three of a character say as much as thirty. A mask keeps its length, which is that of the word."""
    return _LONG_RUN.sub(r"\1\1\1", word)


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    char = chr(int(escape[2:], 16)) if escape[0] == "\\" else html.unescape(unquote(escape))
    is_wanted = char.isalpha() if char.isascii() else PADDING.fullmatch(char)
    return char if is_wanted else escape


def unescape_letters(text: str) -> str:
    """Decodes only plain letters and invisible characters, since nobody escapes those innocently."""
    return _ESCAPE.sub(_unescaped, text)
