"""What a guard learns from unlabelled traffic: the model's terms, the community's words, and how readily to hold."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from camo_datasets.engine.languages import common_words
from camo_datasets.errors import CamoError, printable
from camo_datasets.guard.case import Rules
from camo_datasets.guard.decision import Decision
from camo_datasets.guard.judge import decide
from camo_datasets.guard.message import Message
from camo_datasets.guard.patterns import default_shares, pattern_shares
from camo_datasets.guard.skeleton import skeleton
from camo_datasets.guard.vocabulary import TOKEN, Vocabulary, word_of

logger = logging.getLogger(__name__)

DEFAULT_HOLD = 0.02
DEFAULT_WORDS = 30_000

_FEWEST_MESSAGES = 3  # A word in fewer may be private, and says little about the community.
_LONGEST_WORD = 30
_MOST_COMMUNITY_WORDS = 50_000
_MOST_TERMS = 1_500
_LEAST_LIFT = 0.5  # A term scores at least this much more than the median word, in log-odds.
_FEW_TO_CALIBRATE = 200
_FEWEST_HELD = 4  # Fewer holds than this say too little for the guard to hold more readily than by default.
_STANDARD_ERRORS = 1.3  # With this much room, new traffic stays within the share nine times in ten.
_CALLS_A_TEXT = 3
# These two are offsets from an uncalibrated guard's threshold, in log-odds.
_LOWEST_THRESHOLD = -4.0  # Holding more readily than this stops little more, and costs many calls.
_SURE_DISGUISE = 2.0
_JUST_ABOVE = 1e-6
_MOST_SHOWN = 12


class Lookalike(NamedTuple):
    """A frequent word of the traffic that resembles one of the model's terms."""

    word: str
    term: str
    messages: int
    is_trusted: bool  # If not, it is taken for a disguise however often it is used.


@dataclass(frozen=True)
class Calibration:
    """What `Guard.calibrate` learnt. The default is that of a guard that has seen no traffic.

    Attributes:
        threshold: A text is held from this risk up. None stands for the default.
        hold: The most of the traffic that it was to hold.
        terms: The words that the model scores highest on their own, each with how harmful it is, from 0 to 1.
        community: The traffic's own words, each with its share of all the words there.
        patterns: The share that its rare words of each pattern make up.
        lookalikes: The frequent words that resemble a term, the most frequent first.
    """

    threshold: float | None = None
    hold: float | None = None
    terms: Mapping[str, float] = field(default_factory=dict, repr=False)
    community: Mapping[str, float] = field(default_factory=dict, repr=False)
    patterns: Mapping[str, float] = field(default_factory=dict, repr=False)
    lookalikes: Sequence[Lookalike] = field(default=(), repr=False)


MakeRules = Callable[[Calibration], Rules]


def calibrate(make_rules: MakeRules, traffic: Sequence[str], hold: float, words: int) -> Calibration:
    """Learns from some traffic. The arguments are those of `Guard.calibrate`."""
    if len(traffic) < _FEW_TO_CALIBRATE:
        logger.warning(
            "Calibrating on only %d texts, so the share of others that is held may differ widely.", len(traffic)
        )
    counts, total = count_words(traffic)
    uncalibrated = make_rules(Calibration())
    patterns = learn_patterns(uncalibrated.vocabulary, traffic, default_shares())
    learnt = Calibration(hold=hold, terms=learn_terms(uncalibrated, counts, words), patterns=patterns)
    trusted, lookalikes = _sort_words(make_rules(learnt), counts)
    learnt = replace(learnt, community={word: counts[word] / total for word in trusted}, lookalikes=lookalikes)
    others = without_own_use({word: counts[word] for word in trusted}, total)
    rules = replace(make_rules(replace(learnt, community=others)), quick=True)
    threshold, held, allowed = _first_threshold(rules, Counter(traffic), hold)
    # Holding more readily than by default is a gain that can be done without, so it leaves room for chance.
    cautious = math.floor(max(0, allowed - _STANDARD_ERRORS * math.sqrt(allowed)))
    threshold, held = _raise_threshold(replace(rules, threshold=threshold), held, cautious, rules.threshold)
    threshold, held = _raise_threshold(replace(rules, threshold=threshold), held, allowed)
    threshold, _ = _raise_threshold(replace(make_rules(learnt), threshold=threshold, quick=True), held, allowed)
    if threshold > uncalibrated.threshold + _SURE_DISGUISE:
        logger.warning(
            "So much of the traffic looks disguised that the guard must let most disguises through "
            "to hold only %s of it. Raise `hold`, or allow the innocent words.",
            f"{hold:.1%}",
        )
    return replace(learnt, threshold=threshold)


def cost_of_calibrating(rules: Rules, texts: int, words: int) -> list[str]:
    """A line that says how many model calls calibrating takes. There is none for blocklists, which cost nothing."""
    if not rules.models.members:
        return []
    calls = _CALLS_A_TEXT * texts
    return [f"Calibrating makes up to {words:,} model calls for common words, and about {calls:,} for the traffic."]


def _messages_by_word(traffic: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for words in {frozenset(map(word_of, TOKEN.findall(text))) for text in traffic}:
        counts.update(words)
    return counts


def learn_patterns(vocabulary: Vocabulary, traffic: Sequence[str], default: Mapping[str, float]) -> dict[str, float]:
    """The words that few messages use show what the next new word is likely to look like."""
    counts = _messages_by_word(traffic)
    patterns: Counter[str] = Counter()
    for word, messages in counts.items():
        if messages < _FEWEST_MESSAGES and (pattern := vocabulary.familiarity[word].pattern):
            patterns[pattern] += messages
    return pattern_shares(patterns, counts.total(), default)


def count_words(traffic: Sequence[str]) -> tuple[Counter[str], int]:
    """The words that several different messages use, each with how many do, and the number of all words."""
    counts = _messages_by_word(traffic)
    frequent = [
        (word, count)
        for word, count in counts.items()
        if count >= _FEWEST_MESSAGES and 0 < len(word) <= _LONGEST_WORD and not _is_personal(word)
    ]
    frequent.sort(key=lambda item: (-item[1], item[0]))
    return Counter(dict(frequent[:_MOST_COMMUNITY_WORDS])), max(1, counts.total())


def without_own_use(counts: Mapping[str, int], total: int) -> dict[str, float]:
    """The words' shares as a text of the traffic would meet them if it were new, and so hadn't been counted."""
    return {word: (count - 1) / total for word, count in counts.items() if count > _FEWEST_MESSAGES}


def _is_personal(word: str) -> bool:
    """Addresses, links and long numbers aren't the community's words, and a saved guard must not hold them."""
    return "://" in word or ("@" in word[1:] and "." in word) or sum(map(str.isdigit, word)) > 5


def learn_terms(rules: Rules, counts: Counter[str], most: int) -> dict[str, float]:
    """Asks the model about common words, each on its own. A blocklist has given its terms already."""
    if not rules.models.members:
        return {}
    shares: dict[str, float] = {}
    for restorer in rules.vocabulary.restorers:
        shares |= common_words(restorer.lang)
    # The traffic's own words come first, since the model was most likely trained on such traffic.
    candidates = [word for word in shares | counts if word.isalpha() and len(word) > 2]
    candidates.sort(key=lambda word: (word not in counts, -shares.get(word, 0), word))
    candidates = candidates[:most]
    if not candidates:
        return {}
    margins = np.array([harm.margin for harm in rules.models.score(candidates, quick=True)]).clip(-30, 30)
    lifts = np.nan_to_num(margins - np.median(np.nan_to_num(margins)))
    ranked = [
        place for place in np.argsort(-lifts, kind="stable")[:_MOST_TERMS].tolist() if lifts[place] >= _LEAST_LIFT
    ]
    # Models differ in scale, so a word that isn't flagged on its own is only as harmful as its rank.
    return {
        candidates[place]: 1.0
        if margins[place] >= 0 and rank < _MOST_TERMS / 3
        else round(0.7 * (1 - rank / _MOST_TERMS), 3)
        for rank, place in enumerate(ranked)
    }


def _sort_words(rules: Rules, counts: Counter[str]) -> tuple[list[str], list[Lookalike]]:
    """The frequent words that can be trusted, and those that resemble a term."""
    trusted = []
    lookalikes = []
    for word, messages in counts.items():
        if rules.vocabulary.familiarity[word].is_common:
            continue
        risk, term = max(_disguised_terms(rules, word), default=(-math.inf, ""))
        is_tag = word[0] in "@#" and rules.vocabulary.familiarity[word[1:]].is_everyday and risk < math.inf
        is_trusted = is_tag or risk < rules.threshold + _SURE_DISGUISE
        if is_trusted:
            trusted.append(word)
        if term and risk >= rules.threshold:
            lookalikes.append(Lookalike(word, term, messages, is_trusted))
    return trusted, lookalikes


def _disguised_terms(rules: Rules, word: str) -> Iterable[tuple[float, str]]:
    """The terms that a word may stand for, each with its risk. A drawn word stands for none."""
    message = Message(word, rules.vocabulary, rules.allowed)
    terms = rules.readers.terms
    for edit in message.certain:
        if terms.get(word_of(edit.replacement), 0) == 1:
            yield math.inf, word_of(edit.replacement)
    for one in rules.readers.weigh_all(message):
        if one.suspect.word is None:
            yield one.risk(-math.inf), ""
        elif terms.get(word_of(one.suspect.word), 0) == 1:
            # A term that is spelt out with other signs for its letters is never a word of its own. Nor is a slip
            # that the restorer would correct.
            is_spelt_out = one.suspect.clues.get("glyphs") and skeleton(one.suspect.word) in skeleton(word)
            is_disguise = (
                is_spelt_out or one.suspect.clues.get("is_likeliest")
            ) and one.highest_risk >= rules.threshold
            yield math.inf if is_disguise else one.highest_risk, word_of(one.suspect.word)


def _first_threshold(rules: Rules, texts: Counter[str], hold: float) -> tuple[float, Counter[str], int]:
    """The lowest threshold to try, the texts that it holds, and how many may be held."""
    threshold = rules.threshold + (_LOWEST_THRESHOLD if hold * texts.total() >= _FEWEST_HELD else 0)
    decisions = dict(zip(texts, decide(replace(rules, threshold=threshold), list(texts)), strict=True))
    actions = {text: decision.action for text, decision in decisions.items() if decision}
    if not actions:
        raise CamoError("The model gave no answer for any of the texts, so the guard can't be calibrated on them.")
    answered = sum(texts[text] for text in actions)
    held = Counter({text: texts[text] for text, action in actions.items() if action == "hold"})
    return threshold, held, math.floor(round(hold * answered, 6))


def _raise_threshold(
    rules: Rules, texts: Counter[str], allowed: int, highest: float = math.inf
) -> tuple[float, Counter[str]]:
    """The lowest threshold, from that of the rules up, that holds at most `allowed` texts, and those texts.

    It goes no higher than `highest`. A search stops at the first risk that reaches the threshold, so a text's risk
    may prove higher once that is raised.
    """
    while True:
        decisions = _held(rules, texts)
        texts = Counter({text: texts[text] for text in decisions})
        if texts.total() <= allowed or rules.threshold >= highest:
            return rules.threshold, texts
        risks = np.repeat(
            [math.inf if one.risk is None else one.risk for one in decisions.values()], list(texts.values())
        )
        if np.isinf(risks).all() and highest < math.inf:
            return rules.threshold, texts
        if np.isinf(risks).all():
            logger.warning(
                "%d of the texts are held at any threshold, which is more than `hold` allows. "
                "The model flags those as they are written, or flags a passage of them.",
                len(risks),
            )
            return rules.threshold, texts
        first_let_through = min(np.sort(risks)[-allowed - 1], risks[np.isfinite(risks)].max())
        rules = replace(rules, threshold=min(highest, float(first_let_through) + _JUST_ABOVE))


def _held(rules: Rules, texts: Iterable[str]) -> dict[str, Decision]:
    distinct = list(texts)
    decisions = dict(zip(distinct, decide(rules, distinct), strict=True))
    return {text: one for text, one in decisions.items() if one and one.action == "hold"}


def describe_lookalikes(lookalikes: Sequence[Lookalike]) -> Iterator[str]:
    """A line for those that are trusted, and a line for the others."""
    for is_trusted, fate in ((True, "and are now trusted"), (False, "and still count as disguises")):
        if own := [f"{one.word} ({one.term})" for one in lookalikes if one.is_trusted == is_trusted]:
            more = f", and {len(own) - _MOST_SHOWN} more" if len(own) > _MOST_SHOWN else ""
            shown = printable(", ".join(own[:_MOST_SHOWN]))
            yield f"These frequent words resemble a term, {fate}: {shown}{more}."
