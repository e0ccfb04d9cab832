"""Catches texts that would be camouflaged or restored as if they were in another language."""

from collections.abc import Sequence

from camo_datasets.engine.languages import other_language
from camo_datasets.errors import CamoError, flag


def language_notes(texts: Sequence[str], lang: str, *, was_given: bool, restores: bool) -> list[str]:
    """A note if the texts aren't in `lang`.

    Args:
        texts: The plain texts.
        lang: The language in use.
        was_given: Whether the user chose it.
        restores: Whether a restorer will read the texts. It is useless in another language, so that is refused
            unless the user chose it.
    """
    found = other_language(texts, lang)
    if found is None:
        return []
    problem = f"The texts seem to be in {found!r}, and are treated as {lang!r}"
    if restores and not was_given:
        raise CamoError(f"{problem}. Say which is right, as in {flag('lang', found)}.")
    return [f"{problem}, which affects the keywords and any restorer. If that is wrong, pass {flag('lang', found)}."]


def check_restorer_language(restorer_lang: str, lang: str) -> None:
    if restorer_lang != lang:
        fix = f"Pass {flag('lang', restorer_lang)}, or use a restorer for the texts' language"
        raise CamoError(f"The restorer is for {restorer_lang!r}, and the texts are treated as {lang!r}. {fix}.")
