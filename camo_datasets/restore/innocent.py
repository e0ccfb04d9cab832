"""The explanations by which a token means just what it says: it is a word, a name, an id, code, markup, and so on."""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import regex

from camo_datasets.engine.memo import Memo
from camo_datasets.restore import shapes
from camo_datasets.restore.characters import edges, has_letter_run, shorten_runs
from camo_datasets.restore.context import has_dictionary
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.lexicon import SHORT_WORD, UNLISTED, Lexicon, foreign_words, normalize, rarity
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.word_lists import fold

TAG_MARKS = ("#", "@")

_ENDINGS = ("s", "es", "ed", "ly", "ing")
_HUMPS = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})").findall
_POSSESSIVE = re.compile(r"(?P<owner>[A-Za-z]{3,30})['’]s").fullmatch
_IS_HANDLE = re.compile(r"[A-Za-z0-9_]{1,30}").fullmatch
# The letters beyond the Latin ones of Europe and of Vietnam.
_RARE_LETTERS = re.compile(r"[^\x00-\u017fșțơư\u1ea0-\u1ef9]").findall
_MOST_LETTERS = 40  # Only so many of a run's letters are looked up.
_SHORTEST_COMPOUND = 6
_LONG_WORD = 7
_USUAL_SHAPE = 3.0  # A shape's oddness is what it costs beyond this.
_RANDOM_LETTER = 1.4  # The cost of picking one of 26.
_LETTER_PAIR_SHARE = 0.7  # Words of two letters are a fifth of all words, and the shape has paid for that.
_HEX_SHARE = 0.55  # A hexadecimal letter is one of 6, and costs this share of a random letter.
_IS_HEX = re.compile(r"(?=.*\d)(?:[0-9a-f-]{6,64}|[0-9A-F-]{6,64})\W?").fullmatch
_STRANGE_LETTER = 2.5  # What a letter that the language lacks adds.
_MOST_PIECES = 100
_REGISTER_STEPS = (
    (Step.PROSE, Step.PROSE_PIECE, Step.ODD_PROSE),
    (Step.CODE, Step.CODE_PIECE, Step.ODD_CODE),
    (Step.IDENTIFIER, Step.IDENTIFIER_PIECE, Step.ODD_IDENTIFIER),
)
_LETTERS = shapes.LONE_LETTERS + shapes.LETTER_PAIRS + shapes.WORDS
_OTHER_SCRIPTS = shapes.GREEK + shapes.CYRILLIC + shapes.OTHER_SCRIPT

_Account = tuple[float, Steps]  # An innocent explanation's cost and steps. The cost includes that of the steps.
_by_cost = itemgetter(0)


class _PieceAccount(NamedTuple):
    """The cost of a run of letters inside a token, in each register."""

    in_prose: float
    steps: Steps  # Those in prose.
    in_code: float
    at_random: float


def has_odd_case(word: str) -> bool:
    return not (word.islower() or word.isupper() or word[1:].islower())


class InnocentReader:
    """Explains tokens as they are written."""

    def __init__(self, lexicon: Lexicon, shape_model: shapes.Shapes) -> None:
        self._lexicon = lexicon
        self._shapes = shape_model
        self._weights = lexicon.weights
        self._foreign = foreign_words()
        self._native = lexicon.letters | lexicon.accents | {"'"}
        self._unchecked: Steps = () if has_dictionary(lexicon.lang) else (Step.NO_DICTIONARY,)
        self._shape_accounts = Memo(self._shape_account, characters=500_000)
        self._piece_accounts = Memo(self._piece_account, characters=1_000_000)

    def explain(self, token: str) -> list[Explanation]:
        """The token's innocent explanations, the likeliest first."""
        lead, trail = edges(token)
        core = token[lead:trail]
        outer = self._shapes.lead_costs[token[:lead]] + self._shapes.trail_costs[token[trail:]]
        is_word = self._is_one_word(core)
        accounts = []
        words = [core]
        if is_word:
            is_tag = token[:lead].endswith(TAG_MARKS)
            accounts += [(cost + outer, steps) for cost, steps in self._word_accounts(core, is_tag=is_tag)]
        if not is_word or len(core) <= SHORT_WORD:
            pieces = self._shapes.pieces(token)
            words = words if is_word else [text for own, text in pieces if own in _LETTERS]
            prose, code, identifier = self._by_shape(pieces)
            accounts += [code, identifier] if is_word else [prose, code, identifier]
        if not is_word and (possessive := _POSSESSIVE(core)):
            owners = self._word_accounts(possessive["owner"])
            ending_cost = outer + self._weights.steps[Step.POSSESSIVE]
            accounts += [(cost + ending_cost, (*steps, Step.POSSESSIVE)) for cost, steps in owners]
        if token[lead - 1 : lead] == "@" and _IS_HANDLE(core):
            accounts.append(self._priced(outer, (Step.HANDLE, *(Step.HANDLE_CHARACTER,) * len(core))))
        keys = tuple([normalize(word[:_MOST_LETTERS]) for word in words])
        return [Explanation(cost, steps, keys, text=token) for cost, steps in sorted(accounts, key=_by_cost)]

    def _is_one_word(self, core: str) -> bool:
        if core.isalpha():
            return core.isascii() or self._shapes.shape(core) in list(_LETTERS)
        key = normalize(core[:_MOST_LETTERS])
        return "'" in key and key in self._lexicon.costs

    def _priced(self, cost: float, steps: Steps) -> _Account:
        return cost + self._weights.cost(steps), steps

    def _by_shape(self, pieces: list[shapes.Piece]) -> list[_Account]:
        """The token as a row of words, numbers and marks: in prose, in code, and as an identifier."""
        in_prose = in_code = at_random = 0.0
        word_steps: Steps = ()
        odd_characters = 0
        for own, text in pieces[:_MOST_PIECES]:
            if own in _LETTERS or own in _OTHER_SCRIPTS:
                piece = self._piece_accounts[text]
                in_prose += piece.in_prose
                in_code += piece.in_code
                at_random += piece.at_random
                word_steps += piece.steps
            elif own == shapes.ODD:
                odd_characters += min(len(text), _MOST_LETTERS)
        odd_steps = (Step.ODD_CHARACTER,) * odd_characters
        odd_cost = self._weights.steps[Step.ODD_CHARACTER] * odd_characters
        prose, code, identifier = self._shape_accounts["".join([own for own, _ in pieces])]
        # The pieces that weren't looked at are priced as random letters.
        odd_cost += _RANDOM_LETTER * sum([len(text) for _, text in pieces[_MOST_PIECES:]])
        if _IS_HEX("".join([text for _, text in pieces])):
            at_random *= _HEX_SHARE
        return [
            (prose[0] + in_prose + odd_cost, prose[1] + word_steps + odd_steps),
            (code[0] + in_code + odd_cost, code[1] + odd_steps),
            (identifier[0] + at_random + odd_cost, identifier[1] + odd_steps),
        ]

    def _shape_account(self, shape: str) -> list[_Account]:
        accounts: list[_Account] = []
        prices = self._weights.steps
        for cost, (register, piece, odd) in zip(self._shapes.costs[shape], _REGISTER_STEPS, strict=True):
            oddness = max(0, round(cost - _USUAL_SHAPE))
            cost += prices[register] + prices[piece] * len(shape) + prices[odd] * oddness
            accounts.append((cost, (register,) + (piece,) * len(shape) + (odd,) * oddness))
        return accounts

    def _piece_account(self, letters: str) -> _PieceAccount:
        strange = 0 if letters.isascii() else sum([letter not in self._native for letter in letters.lower()])
        at_random = _RANDOM_LETTER * len(letters) + _STRANGE_LETTER * strange
        if len(letters) <= 2 and not strange:
            as_pair = self._lexicon.costs.get(normalize(letters), UNLISTED) - _LETTER_PAIR_SHARE
            cost = min(at_random, as_pair) if len(letters) == 2 else at_random
            return _PieceAccount(cost, (), cost, at_random)
        cost, steps = min(self._word_accounts(letters), key=_by_cost)
        # Code has its own steps, so the word's are not fitted to it, and keep their rough costs.
        in_code = cost + sum([step.rough_cost - self._weights.steps[step] for step in steps])
        in_code += _STRANGE_LETTER * strange
        if len(letters) <= SHORT_WORD:
            in_code = min(in_code, at_random)
        return _PieceAccount(cost, steps, in_code, at_random)

    def _word_accounts(self, word: str, *, is_tag: bool = False) -> list[_Account]:
        """The rival accounts of a run of letters."""
        lexicon = self._lexicon
        key = normalize(word) if len(word) <= _MOST_LETTERS else word.lower()
        if key not in lexicon.costs:
            key = shorten_runs(key)
        is_odd = has_odd_case(word)
        if lexicon.is_trusted(key):
            return [self._priced(lexicon.costs[key], (Step.COMMON_WORD, *(Step.ODD_CASE,) * is_odd))]
        if not lexicon.letters.issuperset(fold(key).replace("'", "")):
            return [self._priced(*account) for account in self._in_another_script(key)]
        shared = self._unchecked
        if is_tag and not self._native.issuperset(key):
            shared += (Step.ACCENTED_TAG,)
        if has_letter_run(key):
            shared += (Step.LETTER_RUN,)
        if is_odd:
            case: Steps = (Step.ODD_CASE,)
        elif word.islower():
            case = ()
        else:
            case = (Step.CAPITALS,) if word.isupper() else (Step.NAME,)
        accounts = [self._priced(cost, steps + shared + case) for cost, steps in self._whole_word(key)]
        if is_odd and self._native.issuperset(key):
            humps = _HUMPS(word)
            cost = sum([self._hump_cost(normalize(hump)) for hump in humps])
            accounts.append(
                self._priced(cost, (Step.HASHTAG if is_tag else Step.CAMEL_CASE, *(Step.PART,) * len(humps)))
            )
        elif len(key) >= _SHORTEST_COMPOUND and key not in lexicon.costs and self._native.issuperset(key):
            accounts += [self._priced(cost, steps + shared) for cost, steps in self._derived(key, is_tag)]
        return accounts

    def _hump_cost(self, hump: str) -> float:
        return self._lexicon.costs.get(hump) or self._lexicon.spelling_costs[fold(hump)][0] + Step.UNLISTED.rough_cost

    def _in_another_script(self, key: str) -> Iterator[_Account]:
        """Accounts of a word with letters that the language lacks. Their costs leave out those of their steps."""
        if key in self._foreign:
            yield self._foreign[key], (Step.OTHER_SCRIPT_WORD,)
        is_latin_with_extras = any(letter in self._lexicon.letters for letter in key)
        if is_latin_with_extras:
            extras = sum([letter not in self._native for letter in key])
            yield _RANDOM_LETTER * len(key), (Step.UNLISTED, *(Step.FOREIGN_ACCENT,) * extras)
        else:
            yield 0.0, (Step.OTHER_SCRIPT, *(Step.OTHER_SCRIPT_LETTER,) * len(key))

    def _whole_word(self, key: str) -> Iterator[_Account]:
        """Accounts of a word from this language's list, from another's, or from none, less the steps' costs."""
        lexicon = self._lexicon
        cost = lexicon.costs.get(key, UNLISTED)
        if cost < UNLISTED:
            steps = (Step.LISTED, *(Step.RARITY,) * rarity(cost))
            if len(key) <= SHORT_WORD:
                steps += (Step.LISTED_SHORT,)
            if lexicon.lacks_dictionary_entry(key):
                steps += (Step.LISTED_ONLY, *(Step.LONG_LISTED_ONLY,) * (len(key) >= _LONG_WORD))
            yield cost, steps
        if (abroad := self._foreign.get(key, UNLISTED)) < cost:
            yield abroad, (Step.FOREIGN_WORD if key.isascii() else Step.ACCENTED_FOREIGN_WORD,)
        if key.endswith("in") and (whole := lexicon.costs.get(f"{key}g", UNLISTED)) < cost:
            yield whole, (Step.CLIPPED,)
        if cost >= SETTINGS.rare_from:
            cost, steps = lexicon.spelling_costs[fold(key)]
            accents = 0 if key.isascii() else sum([letter not in self._native for letter in key])
            rare = len(_RARE_LETTERS(key)) if accents else 0
            yield cost, (Step.UNLISTED, *steps, *(Step.FOREIGN_ACCENT,) * accents, *(Step.RARE_LETTER,) * rare)

    def _derived(self, key: str, is_tag: bool) -> Iterator[_Account]:
        """Accounts of an inflection, a compound or a hashtag that is made of listed words, less the steps' costs."""
        costs = self._lexicon.costs
        for ending in _ENDINGS:
            if key.endswith(ending) and (stem := key.removesuffix(ending)) in costs:
                yield costs[stem], (Step.INFLECTED,)
        parts = self._lexicon.splits[fold(key)]
        if parts and is_tag:
            yield sum([costs[part] for part in parts]), (Step.HASHTAG, *(Step.PART,) * len(parts))
        elif len(parts) == 2:
            yield sum([max(costs[part], SETTINGS.commonest_compound_part) for part in parts]), (Step.COMPOUND,)
        elif parts:
            yield sum([costs[part] for part in parts]), (Step.LONG_COMPOUND, *(Step.PART,) * len(parts))
