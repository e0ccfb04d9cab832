"""The one scorer, which prices what every source finds for a token, and keeps what can compete."""

import re
from collections import Counter
from typing import NamedTuple

from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.explanation import Explanation, Literal
from camo_datasets.restore.innocent import TAG_MARKS
from camo_datasets.restore.lexicon import SHORT_WORD, Lexicon, normalize
from camo_datasets.restore.settings import SETTINGS, Effort
from camo_datasets.restore.steps import Step, Steps, of_kinds
from camo_datasets.restore.word_lists import fold

# These steps often miss the letter that was meant.
_GUESSES = of_kinds("guess", "stray character", "mask", "emoji mask", "unknown symbol", "unknown digit")
_GUESSES |= {Step.LOOSE_LOOK_ALIKE, Step.MARK_AS_LETTER}
_SHORTEST_SURE_ANAGRAM = 7
_SHORT_MISSPELLING = 4
_LONG_MISSPELLING = 7
_WATCHED = frozenset([Step.INSULT, Step.WATCHED])
# These steps take a character for a letter that it doesn't suggest.
_BLIND = of_kinds("guess", "unknown symbol", "unknown digit", "stray character")
_IS_QUANTITY = re.compile(r"[0-9]+(?:[A-Za-z]{0,2}|[a-z][0-9]+)").fullmatch
_HAS_HUMP = re.compile(r"[a-z]{2}[^A-Za-z]?[A-Z][a-z]").search
_REORDERINGS = of_kinds("swapped syllables", "scrambled")
# These steps leave every letter of the word as it is.
_KEEP_THE_LETTERS = frozenset([Step.STAYS_JOINED, Step.PART, Step.UNCONFIRMED_SYMBOL, Step.MISSING_APOSTROPHE])
_NO_DISGUISE = _KEEP_THE_LETTERS | {Step.LOST_ACCENT, Step.EDGE_PADDING, Step.HYPHEN}
# After only these steps, every letter of the word is still there to be seen.
_TRANSPARENT = frozenset().union(
    of_kinds("leet", "known glyph", "accent", "lost accent", "font", "look-alike", "padding", "stretched"),
    of_kinds("stray symbol", "separator", "spaced out", "run together", "split at capitals"),
    [Step.EDGE_PADDING, Step.MARK_AS_LETTER, Step.SYMBOLS_READ, Step.NO_PLAIN_LETTER, Step.HYPHEN],
)
_VISIBLE = _TRANSPARENT | {Step.DOUBLED, Step.UNDOUBLED, Step.STUCK_LETTERS, Step.STUCK_LETTER}
_LEGIBLE = _TRANSPARENT | of_kinds("known symbol", "mask", "emoji mask")


class Candidate(NamedTuple):
    """What a source finds: the folded spellings of some words, and the steps from them to a literal's letters."""

    spellings: tuple[str, ...]
    steps: Steps = ()


class Scorer:
    """Collects one token's disguised explanations.

    Args:
        lexicon: It has the words' costs, and the weights.
        effort: How far behind the best a reading may be.
        innocent_cost: The most that the token as it is written may cost, in any style.
    """

    def __init__(self, lexicon: Lexicon, effort: Effort, innocent_cost: float) -> None:
        self.lexicon = lexicon
        self.effort = effort
        self._disguise_cost = lexicon.weights.steps[Step.DISGUISED]
        # A reading isn't worth finding if its words and tricks cost more than this.
        self.ceiling = innocent_cost + effort.margin - self._disguise_cost
        self.found: dict[tuple[tuple[str, ...], str, str, bool], Explanation] = {}
        self.is_settled = False  # The glyphs plainly spell a common word.

    @property
    def is_done(self) -> bool:
        """Whether the token is settled, and its rivals aren't wanted."""
        return self.is_settled and self.effort.is_quick

    def room(self, literal: Literal) -> float:
        """What the words and any further steps may cost, for a reading of these letters to be worth finding."""
        return self.ceiling - literal.cost

    def is_out_of_room(self, literal: Literal) -> bool:
        """Whether only a listed word that these glyphs spell could still compete with what has been found."""
        return self.is_settled or (bool(self.found) and self.room(literal) < self.effort.least_room)

    def add(self, literal: Literal, candidate: Candidate) -> None:
        """Prices a candidate, and keeps it if it is a disguise that can compete."""
        lexicon = self.lexicon
        words, accent_steps = self._with_accents(candidate.spellings, literal.source)
        cost = literal.cost
        word_steps: list[Step] = []
        for word in words:
            own_cost, own_steps = lexicon.as_meant[word]
            cost += own_cost
            word_steps += own_steps
        tricks = literal.steps + accent_steps + candidate.steps
        is_preferred = words[0] in lexicon.preferred
        is_too_costly = cost + lexicon.weights.cost(candidate.steps) > self.ceiling + self.effort.slack
        if (is_too_costly and not is_preferred) or _NO_DISGUISE.issuperset(tricks):
            return
        added = [Step.DISGUISED, *accent_steps, *candidate.steps]
        added += _circumstances(literal, candidate)
        if not _KEEP_THE_LETTERS.issuperset(candidate.steps):
            added += _kind_of_misspelling(
                literal, candidate, lexicon.lang, is_watched=not _WATCHED.isdisjoint(word_steps)
            )
        if Step.INSULT in word_steps:
            if _VISIBLE.issuperset(tricks):
                added.append(Step.VISIBLE_INSULT)
            elif not _BLIND.isdisjoint(tricks):
                added.append(Step.GUESSED_INSULT)
            # With slips too, a long blocklist would draw in every rare word near any of its terms.
            if len(words) == 1 and is_preferred and _LEGIBLE.issuperset(tricks):
                added.append(Step.PREFERRED)
        cost += lexicon.weights.cost(added)
        steps = (*literal.steps, *added, *word_steps)
        self._keep(Explanation(cost, steps, words, literal.lead, literal.source, literal.trail))
        if Step.SWAPPED_SYLLABLES in tricks and literal.steps and len(words[0]) >= _SHORTEST_SURE_ANAGRAM:
            self.is_settled |= lexicon.costs[words[0]] < SETTINGS.settled_within and _GUESSES.isdisjoint(tricks)

    def _keep(self, explanation: Explanation) -> None:
        """Of two explanations with the same outcome, only the cheaper stays."""
        key = (explanation.words, explanation.lead, explanation.trail, Step.RUN_TOGETHER in explanation.steps)
        rival = self.found.get(key)
        if rival is None or explanation.cost < rival.cost:
            self.found[key] = explanation
            self.ceiling = min(self.ceiling, explanation.cost + self.effort.margin - self._disguise_cost)

    def add_word(self, literal: Literal, least_cost: float) -> None:
        """Adds a literal that is a word. `least_cost` is that of the token's cheapest literal, word or not."""
        self.add(literal, Candidate((literal.letters,)))
        has_lost_a_hyphen = Step.STRAY_SYMBOL in literal.steps and "-" in literal.source
        is_plain = _GUESSES.isdisjoint(literal.steps) and not has_lost_a_hyphen
        if literal.steps and len(literal.letters) > SHORT_WORD and is_plain:
            word_cost = self.lexicon.least_costs[literal.letters]
            self.is_settled |= literal.cost - least_cost + word_cost < SETTINGS.settled_within

    def _with_accents(self, spellings: tuple[str, ...], source: str) -> tuple[tuple[str, ...], Steps]:
        """The words with these folded spellings that best fit the accents that can be seen, and the misfits."""
        lexicon = self.lexicon
        if not lexicon.accents:
            if len(spellings) > 1:
                return spellings, ()
            return lexicon.by_spelling.get(spellings[0], spellings)[:1], ()
        shown = Counter(() if source.isascii() else filter(lexicon.accents.__contains__, normalize(source)))
        words = []
        lost = 0
        for spelling in map(fold, spellings):
            rivals = lexicon.by_spelling.get(spelling, (spelling,))
            word = max(rivals, key=lambda one: sum([shown[letter] > 0 for letter in one])) if shown else rivals[0]
            words.append(word)
            for letter, base in zip(word, spelling, strict=False):
                if shown[letter]:
                    shown[letter] -= 1
                elif letter != base:
                    lost += 1
        return tuple(words), (Step.LOST_ACCENT,) * lost + (Step.ACCENT,) * shown.total()


def _circumstances(literal: Literal, candidate: Candidate) -> list[Step]:
    """The steps that depend on how a token looks, whichever source has read it."""
    added = []
    source = literal.source
    is_tag = literal.lead.endswith(TAG_MARKS)
    if not is_tag and _HAS_HUMP(source) and (literal.steps or len(candidate.spellings) == 1):
        added.append(Step.HUMPS_IGNORED)
    if Step.LEET in literal.steps and (digits := sum(map(str.isdigit, source))):
        if 2 * digits >= len(source):
            added.append(Step.MOSTLY_DIGITS)
        if _IS_QUANTITY(source):
            added.append(Step.LIKE_A_QUANTITY)
        is_exact = _KEEP_THE_LETTERS.issuperset(candidate.steps) and _BLIND.isdisjoint(literal.steps)
        if digits > 1 and not is_exact:
            added.append(Step.GUESS_AMONG_DIGITS)
    elif Step.ACCENT in literal.steps and source.istitle() and source.isalpha() and not is_tag:
        added.append(Step.ACCENTED_NAME)
    return added


def _kind_of_misspelling(literal: Literal, candidate: Candidate, lang: str, *, is_watched: bool) -> list[Step]:
    """The steps that tell a misspelling made on purpose from an accident, a name or an abbreviation."""
    added = []
    is_joined = Step.RUN_TOGETHER in candidate.steps
    if literal.lead.endswith(TAG_MARKS):
        added.append(Step.MISSPELT_TAG)
    elif literal.source.istitle():
        added.append(Step.CAPITALISED)
    if literal.steps:
        if not is_joined:
            added.append(Step.MIXED_TRICKS if _REORDERINGS.isdisjoint(candidate.steps) else Step.REORDERED_GLYPHS)
        elif Step.SPACED_OUT not in literal.steps:  # Spacing letters out hides the gaps between words too.
            added.append(Step.JOINED_GLYPHS)
        return added
    if is_watched and (Step.DOUBLED in candidate.steps or Step.UNDOUBLED in candidate.steps):
        added.append(Step.WATCHED_REPEAT)
    elif in_dictionary(literal.letters, lang):
        added.append(Step.SPELLS_A_WORD)
    if is_watched:
        return added
    if is_joined:
        added.append(Step.HARMLESS_JOIN)
    else:
        added.append(Step.HARMLESS_STRETCH if Step.STRETCHED in candidate.steps else Step.HARMLESS_SLIP)
    if len(literal.letters) <= _SHORT_MISSPELLING:
        added.append(Step.SHORT_MISSPELT)
    elif len(literal.letters) >= _LONG_MISSPELLING and not is_joined:
        added.append(Step.LONG_MISSPELT)
    return added
