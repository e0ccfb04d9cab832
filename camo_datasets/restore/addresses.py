"""Finds links, domains and e-mail addresses. They are evidence, so they are never rewritten."""

import regex
from anyascii import anyascii

from camo_datasets.engine.protect import link_spans
from camo_datasets.restore.lexicon import Lexicon

_ENDINGS = frozenset(
    "com org net edu gov mil int info biz io co ai app dev xyz top site online shop store club link live click tech "
    "ac ae ar at au be br by ca cc ch cl cn cz de dk es eu fi fm fr gg gl gr hk hu id ie il in ir it jp kr kz ly me "
    "mx my ng nl no nz ph pk pl pt ro ru se sg sh su tk to tr tv tw ua uk us vn ws za rf".split()
)
_LONGEST_HOST = 253
_LABEL = r"[\w\p{Cf}\p{So}-]++"
_DOTTED = regex.compile(
    rf"(?<![\w\p{{Cf}}\p{{So}}.+-])(?:[\w.+*-]{{1,64}}@)?(?:{_LABEL}[.。．]){{1,8}}(?P<ending>[\w\p{{Cf}}]{{2,12}}+)"
    r"(?!\.\w)(?:[/:?]\S*)?"
)
_MAY_HOLD_ONE = regex.compile(r"[.。．](?<=\S.)\S{2}|://").search
_LOOK_ALIKES = str.maketrans("аеорсухіѕоοԁɡ", "aeopcyxisoodg")
_IS_MIXED = regex.compile(r"(?V1)(?=.*[A-Za-z]).*[\p{L}\p{Cf}--[\x00-\u017f]]").match


def address_spans(text: str, lexicon: Lexicon) -> list[tuple[int, int]]:
    """Where the text's addresses are, in order and without overlaps."""
    if not _MAY_HOLD_ONE(text):
        return []
    spans = link_spans(text)
    for found in _DOTTED.finditer(text):
        # "stup.id" is a word with a dot in it, and "the end.It" lacks a space.
        is_word = found[0].isascii() and (
            lexicon.is_trusted(found[0].replace(".", "").lower()) or found["ending"].istitle()
        )
        if "@" in found[0] or (anyascii(found["ending"].lower().translate(_LOOK_ALIKES)) in _ENDINGS and not is_word):
            spans.append(found.span())
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start = merged[-1][0]
            end = max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def is_forged(address: str) -> bool:
    """Whether its host mixes Latin letters with look-alikes or invisible characters."""
    host = address.rpartition("://")[2].partition("/")[0]
    return not host.isascii() and bool(_IS_MIXED(host[:_LONGEST_HOST]))
