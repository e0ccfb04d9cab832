"""The explanations by which a token is a disguised word, or several."""

from collections.abc import Iterable, Iterator
from itertools import islice

from camo_datasets.restore import spelling
from camo_datasets.restore.characters import has_letter_run
from camo_datasets.restore.explanation import Explanation
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.lattice import Lattice, Literal
from camo_datasets.restore.lexicon import Lexicon, normalize
from camo_datasets.restore.weights import Steps, Weights
from camo_datasets.restore.word_index import ANY
from camo_datasets.restore.word_search import WordSearch

_LONGEST_SEARCHED = 64  # A longer token can only be several words that ran together.
_EDGES = frozenset(["edge_punctuation", "edge_symbol"])
_NOT_DISGUISES = _EDGES | {"insult", "rare_word", "short_rare_word", "not_in_dictionary"}
_GUESSES = frozenset(["transliteration", "loose_look_alike", "stray_character"])  # They often miss the letter meant.
# After only these, every letter of the word is still there to be seen.
_TRANSPARENT = _NOT_DISGUISES.union(
    "leet accent font letter_variant look_alike padding edge_padding escape markup_inside".split(),
    "stretched doubled stray_symbol".split(),
    "separator separated_letter doubled_separator spaced_out spaced_letter run_together missing_space".split(),
    "stuck_letters stuck_letter".split(),
)
_LEGIBLE = _TRANSPARENT.union(["known_glyph", "mask", "longer_mask", "emoji_mask"]).difference(
    ["doubled", "stuck_letters"]
)


class DisguiseSearch:
    """Collects one token's readings. The cheap ways to find them come first, and the rest only if they could compete.

    Args:
        innocent_cost: That of the token as it is written.
        margin: How much costlier than the best a reading may be, and still be worth finding.
        thorough: Also look past a common word that the glyphs plainly spell, and past marks that may be letters.
    """

    def __init__(
        self, lexicon: Lexicon, glyphs: Glyphs, weights: Weights, innocent_cost: float, margin: float, *, thorough: bool
    ) -> None:
        self._is_thorough = thorough
        self._lexicon, self._glyphs, self._weights, self._settings = lexicon, glyphs, weights, weights.settings
        self._margin, self._best = margin, innocent_cost + weights.settings["style_allowance"]
        self.found: dict[tuple[tuple[str, ...], str, str], Explanation] = {}
        self.letters = ""  # The token's cheapest reading, whether or not it is a word.
        self.is_settled = False  # Its glyphs plainly spell a common word, so no more searching is needed.

    def run(self, token: str, steps: Steps) -> None:
        """Searches one of the token's variants, which took `steps` to make."""
        lexicon, settings = self._lexicon, self._settings
        self._token, self._steps, self._cost = token, steps, self._weights.cost(steps)
        if self._cost > self._best + self._margin:
            return
        lattice = Lattice(token, self._glyphs, self._weights)
        literal = lattice.literal()
        self.letters, is_short = literal.letters, len(token) <= _LONGEST_SEARCHED
        is_exact = _EDGES.issuperset(literal.steps)
        if not literal.letters or self._room(literal) < settings["least_for_a_word"]:
            return
        near = lattice.near_literals(literal, self._margin)[: int(settings["most_near_literals"])] if is_short else []
        for source in (literal, *near):
            if word := lexicon.by_spelling.get(source.letters):
                self._add(source, [((word,), ())])
                is_common = source.cost - literal.cost + lexicon.costs[word] < settings["settled_within"] - self._margin
                is_sure = len(word) > 3 and _GUESSES.isdisjoint(source.steps)
                self.is_settled |= is_common and is_sure and bool(steps or not is_exact)
        if self.is_settled and not self._is_thorough:
            return
        is_plain = (
            token.isascii() and token.isalpha() and not (near or lexicon.language.glyphs or has_letter_run(token))
        )
        if is_short and not is_plain:
            for source, word in WordSearch(lattice, lexicon, self._best + self._margin - self._cost, self._margin):
                self._add(source, [((word,), ())])
        if self.is_settled:
            return
        # A "!" or a "(" is often the cheapest reading of a letter, and yet only punctuation beside a misspelt word.
        inner = (lattice.inner_literal() if self._is_thorough and not is_exact else None) or literal
        self.letters = inner.letters
        for source in dict.fromkeys((literal, inner, *(near if not is_exact else ()))):
            if len(source.letters) > 1 and is_short and self._room(source) > settings["least_for_a_slip"]:
                self._add(source, spelling.reordered(source.letters, _EDGES.issuperset(source.steps), lexicon))
        for source in dict.fromkeys((literal, inner)):
            if source.letters and is_short and len(source.steps) <= settings["most_glyphs_with_a_slip"]:
                self._mend_spelling(source, is_exact=_EDGES.issuperset(source.steps))
        for source in dict.fromkeys((literal, lattice.literal(after_lead=True), inner)):
            if (
                len(source.letters) > 2
                and ANY not in source.letters
                and self._room(source) > settings["least_for_two_words"]
            ):
                self._split(source, may_be_unlisted=bool(steps) or not token[source.start : source.end].isascii())

    def _room(self, literal: Literal) -> float:
        """What the words and any further steps may cost, for a reading of these letters to be worth finding."""
        return self._best + self._margin - self._cost - literal.cost

    def _mend_spelling(self, literal: Literal, *, is_exact: bool) -> None:
        lexicon, settings, letters = self._lexicon, self._settings, literal.letters
        if self._room(literal) > settings["least_for_a_slip"]:
            self._add_misspelt(literal, slips=1)
            alike = self._affordable(literal, lexicon.by_sound.get(lexicon.sound(letters), ()), slips=0)
            self._add(literal, spelling.by_sound(letters, alike, lexicon))
            self._add(literal, spelling.with_strays(letters, lexicon) if is_exact else ())
        if len(letters) > 3 and self._room(literal) > settings["least_for_two_slips"]:
            self._add_misspelt(literal, slips=2)

    def _add_misspelt(self, literal: Literal, slips: int) -> None:
        nearby = self._affordable(literal, spelling.nearby(literal.letters, slips, self._lexicon), slips)
        self._add(literal, spelling.misspelt(literal.letters, nearby, self._lexicon))

    def _affordable(self, literal: Literal, words: Iterable[str], slips: int) -> Iterator[str]:
        """Those of the words, which come likeliest first, that could still compete after this many slips."""
        settings, least = self._settings, slips * self._settings["least_slip_cost"]
        for word in islice(words, int(settings["most_neighbours"])):
            spare = self._room(literal) - least - self._lexicon.costs[word]
            if spare < -settings["insult_head_start"]:
                return
            if spare > 0 or "insult" in self._lexicon.as_meant[word][1]:
                yield word

    def _split(self, literal: Literal, *, may_be_unlisted: bool) -> None:
        lexicon, letters = self._lexicon, literal.letters
        words = spelling.split_up(letters, lexicon)
        # "AmericanAirlines" hides nothing, as its capitals show every word.
        is_title = not self._steps and self._token[literal.start : literal.end] == "".join(map(str.capitalize, words))
        if words and not (is_title and lexicon.insults.isdisjoint(words) and lexicon.preferred.isdisjoint(words)):
            self._add(literal, [(words, ("run_together", *("missing_space",) * (len(words) - 1)))])
        # A name or a hashtag that no list has. Nothing confirms it, so ASCII symbols are more likely code than leet.
        if may_be_unlisted and letters not in lexicon.by_spelling:
            cost = lexicon.spelling_cost(letters)
            if words and self._token[: literal.start].endswith(("#", "@")):
                cost = min(cost, sum([lexicon.costs[word] for word in words]))
            steps = ("disguised_unlisted", *("disguised_spelling",) * round(cost))
            self._keep(literal, self._weights.cost(steps), steps, (letters,))

    def _add(self, literal: Literal, mended: Iterable[spelling.Mended]) -> None:
        lexicon = self._lexicon
        has_other_trick = bool(self._steps) or not _EDGES.issuperset(literal.steps)
        for words, steps in mended:
            if has_other_trick and steps and len(words) == 1:
                steps += ("mixed_tricks",)
            cost = self._weights.cost(steps)
            cost += sum(lexicon.as_meant[word][0] for word in words)
            steps += tuple(step for word in words for step in lexicon.as_meant[word][1])
            if cost < self._room(literal) + self._settings["style_allowance"]:
                self._keep(literal, cost, steps, words)

    def _keep(self, literal: Literal, cost: float, steps: Steps, words: tuple[str, ...]) -> None:
        token, prices = self._token, self._weights.steps
        lead, source, trail = token[: literal.start], token[literal.start : literal.end], token[literal.end :]
        cost, all_steps = cost + self._cost + literal.cost, [*self._steps, *literal.steps, *steps]
        if "accent" in all_steps and not (spelt := "".join(words)).isascii():  # One that the word has is no disguise.
            for letter in self._lexicon.accents.intersection(spelt):
                for _ in range(min(spelt.count(letter), normalize(source).count(letter), all_steps.count("accent"))):
                    all_steps.remove("accent")
                    cost -= prices["accent"]
        if _NOT_DISGUISES.issuperset(all_steps):
            return
        extra = ["capitalised"] * (source.istitle() and source.isalpha())
        if "insult" in steps and _TRANSPARENT.issuperset(all_steps):
            extra.append("visible_insult")
        # With slips too, a long blocklist would draw in every rare word near any of its terms.
        if len(words) == 1 and words[0] in self._lexicon.preferred and _LEGIBLE.issuperset(all_steps):
            extra.append("preferred")
        cost += sum([prices[step] for step in extra])
        rival = self.found.get(key := (words, lead, trail))
        if rival is None or cost < rival.cost:
            self.found[key] = Explanation(cost, (*all_steps, *extra), words, lead, source, trail)
            self._best = min(self._best, cost)
