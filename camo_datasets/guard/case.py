"""The steps from one text to its decision. Each step either settles it, or leaves it to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from camo_datasets.engine.edits import Edit, Rewrite, apply_edits, compose, map_spans, reverse_edits
from camo_datasets.guard.decision import Action, Decision, Reason
from camo_datasets.guard.ensemble import Ensemble, Harm
from camo_datasets.guard.holds import Context, HoldSearch
from camo_datasets.guard.message import ACCIDENTS, Message
from camo_datasets.guard.passages import Span, other_ends, other_starts, passages
from camo_datasets.guard.readers import Readers
from camo_datasets.guard.reasons import distinct, listed_terms, moved_back, suspected_terms
from camo_datasets.guard.retries import is_real_word, respelt_words
from camo_datasets.guard.vocabulary import Vocabulary
from camo_datasets.models.batching import Search
from camo_datasets.models.terms import Terms
from camo_datasets.restore.unwrapping import HIDDEN_CHARACTERS

MOST_PREVIOUS = 100  # Stopped messages. Each that a text resembles costs a decision, so only the latest count.

# Among many passages, one is often flagged by chance. So a passage blocks only from this margin, or odds of 7 to 1.
_PASSAGE_BLOCKS = 2.0
_PASSAGE_IS_DOUBTFUL = -2.5  # From this margin, other edges are tried for the worst passage.
_NEARLY_FLAGGED = -0.5  # From this margin, a text with a disguise isn't taken for harmless.

Step = Search[Harm, Decision | None]


@dataclass(frozen=True)
class Rules:
    """Everything that a decision depends on.

    Attributes:
        models: They say what is harmful.
        vocabulary: The restorers, and the words that are familiar.
        readers: They say what a text may be hiding.
        allowed: The user's own words and phrases.
        threshold: A text is held from this risk up.
        quick: Whether the models may run in fewer bits, where that can't change an action.
    """

    models: Ensemble
    vocabulary: Vocabulary
    readers: Readers
    allowed: Terms
    threshold: float
    quick: bool


class Case:
    """One text to decide, with its sender's recently stopped messages.

    Attributes:
        is_close_call: Whether the models' exact scores might have given another action than their quick ones did.
    """

    def __init__(self, rules: Rules, text: str, previous: Sequence[str] = ()) -> None:
        self._rules = rules
        self._text = text
        self._previous = previous
        self._contexts: list[Context] = []  # The plain meaning, whole and then in passages, with the models' answers.
        self._quick = False
        self.is_close_call = False

    @cached_property
    def _message(self) -> Message:
        return Message(self._text, self._rules.vocabulary, self._rules.allowed)

    @cached_property
    def _plain(self) -> Rewrite:
        """The text's plain meaning: as it is written, but for the disguises that are read with near certainty."""
        return self._message.rewrite(self._message.certain)

    def may_hide_something(self) -> bool:
        """If not, the decision is that of the bare model."""
        rules = self._rules
        if rules.vocabulary.is_too_much_work(self._text) or self._plain.changed or passages(self._text):
            return True
        return any(one.highest_risk >= rules.threshold for one in rules.readers.weigh_all(self._message))

    def decide(self, quick: bool) -> Search[Harm, Decision]:
        self._quick = quick
        if self._rules.vocabulary.is_too_much_work(self._text):
            return (yield from self._unread())
        for step in (
            self._plain_meaning,
            self._passages,
            self._visible_part,
            self._as_written,
            self._retry,
            self._suspects,
            self._nearly_flagged,
        ):
            if decision := (yield from step()):
                return decision
        return (yield from self._allowed())

    def _unread(self) -> Search[Harm, Decision]:
        (harm,) = yield [self._text]
        as_written = Rewrite(self._text, [])
        whole = (0, len(self._text))
        if harm.flagged:
            terms = listed_terms(self._text, as_written, self._rules.models)
            return _decision("block", as_written, harm, terms or [Reason("flagged", *whole)])
        return _decision("hold", as_written, harm, [Reason("work_limit", *whole)])

    def _plain_meaning(self) -> Step:
        whole = (0, len(self._message.text))
        (harm,) = yield [self._plain.text]
        self._contexts = [Context(whole, harm)]
        return (yield from self._flagged_in(whole, harm, "block")) if harm.flagged else None

    def _passages(self) -> Step:
        """The model may read only the start of a long text, and harmless sentences may outweigh a harmful one."""
        message = self._message
        plain = message.read((0, len(message.text)))
        if not self._rules.models.members or not (spans := passages(plain)):
            return None
        harms = dict(zip(spans, (yield [plain[start:end] for start, end in spans]), strict=True))
        # The harm may be spread over more than the worst passage, or over less.
        for others in (other_starts, other_ends):
            worst = max(harms, key=lambda span: harms[span].margin)
            if not harms[worst].flagged and self._is_from(harms[worst], _PASSAGE_IS_DOUBTFUL):
                rivals = (harm for span, harm in harms.items() if span != worst)
                self.is_close_call |= any(harms[worst].margin - one.margin < 2 * self._rounding for one in rivals)
                spans = others(plain, worst)
                harms.update(zip(spans, (yield [plain[start:end] for start, end in spans]), strict=True))
        spans = map_spans(harms, reverse_edits(message.text, message.certain))
        found = sorted(map(Context, spans, harms.values()), key=lambda context: context.span)
        self._contexts += found
        span, harm = max(found, key=lambda context: context.harm.margin)
        if not harm.flagged:
            return None
        return (yield from self._flagged_in(span, harm, "block" if self._is_from(harm, _PASSAGE_BLOCKS) else "hold"))

    def _is_from(self, harm: Harm, margin: float) -> bool:
        self.is_close_call |= abs(harm.margin - margin) < self._rounding
        return harm.margin >= margin

    @property
    def _rounding(self) -> float:
        return self._rules.models.rounding if self._quick else 0.0

    def _flagged_in(self, span: Span, harm: Harm, action: Action) -> Search[Harm, Decision]:
        message = self._message
        unsure = [edit for edit in message.likely if span[0] <= edit.start < span[1]]
        if unsure and not harm.is_listed:  # Models take garbled words for harm, so it must survive reading them too.
            (likeliest,) = yield [message.read(span, unsure)]
            action = action if likeliest.flagged else "hold"
        read = message.rewrite(message.certain_in(*span)).edits
        insults = [edit for edit in read if message.vocabulary.has_insult(edit.replacement)]
        reasons = [Reason("disguise", edit.start, edit.end, edit.replacement.strip()) for edit in insults or read]
        reasons.append(Reason("flagged", *message.in_original([span])[0]))
        return self._stopped(action, self._plain, harm, reasons)

    def _visible_part(self) -> Step:
        """Friendly words in a hidden message could outweigh what a person sees."""
        if not self._message.has_hidden_text:
            return None
        hidden = [Edit(*found.span(), "", "hidden_message") for found in HIDDEN_CHARACTERS.finditer(self._text)]
        if not apply_edits(self._text, hidden).strip():
            return None
        decision = yield from self._decide_with(hidden)
        return decision if decision.flagged else None

    def _as_written(self) -> Step:
        """Whatever the bare model flags is never allowed."""
        restorers = (member.adapter.restorer for member in self._rules.models.members)
        versions = [Rewrite(self._text, []), *(restorer(self._text) for restorer in restorers if restorer)]
        for version in versions:
            if version.text == self._plain.text:
                continue
            spans = [(0, len(version.text)), *(passages(version.text) if self._rules.models.members else ())]
            harms = yield [version.text[start:end] for start, end in spans]
            span, harm = max(zip(spans, harms, strict=True), key=lambda pair: pair[1].margin)
            if harm.flagged:
                (span,) = map_spans([span], reverse_edits(self._text, version.edits))
                # A blocklist that has this very spelling means it.
                return self._stopped("block" if harm.is_listed else "hold", version, harm, [Reason("flagged", *span)])
        return None

    def _retry(self) -> Step:
        vocabulary = self._rules.vocabulary
        found = (tuple(respelt_words(self._text, stopped, vocabulary)) for stopped in self._previous[-MOST_PREVIOUS:])
        for edits in filter(None, dict.fromkeys(found)):
            earlier = yield from self._decide_with(list(edits))
            # Someone whose slip was held may well correct it.
            is_corrected = all(is_real_word(self._text[edit.start : edit.end], vocabulary) for edit in edits)
            if earlier.action == "block" or (earlier.flagged and not is_corrected):
                reasons = [Reason("retry", edit.start, edit.end, edit.replacement) for edit in edits]
                return replace(earlier, action="hold", reasons=reasons, risk=None)
        return None

    def _suspects(self) -> Step:
        rules = self._rules
        message = self._message
        search = HoldSearch(message, self._contexts, rules.threshold, self._rounding)
        hold = yield from search.run(rules.readers)
        self.is_close_call |= search.is_close_call
        if hold is None:
            return None
        spans = message.in_original((one.start, one.end) for one in hold.suspects)
        reasons = [Reason(one.cause, *span, one.word) for one, span in zip(hold.suspects, spans, strict=True)]
        reading = message.rewrite([*hold.edits, *message.certain])
        return replace(self._stopped("hold", reading, hold.harm, reasons), risk=hold.risk)

    def _nearly_flagged(self) -> Step:
        """Undoing a disguise seldom gives back every mark, and that can be enough to pass a text on the threshold."""
        yield from ()
        harm = self._contexts[0].harm
        disguises = [edit for edit in self._plain.edits if edit.technique not in ACCIDENTS]
        if not disguises or not self._is_from(harm, _NEARLY_FLAGGED):
            return None
        reasons = [Reason("disguise", edit.start, edit.end, edit.replacement.strip()) for edit in disguises]
        return self._stopped("hold", self._plain, harm, reasons)

    def _allowed(self) -> Search[Harm, Decision]:
        """An innocent person is never shown an insult that they didn't write."""
        if any(self._rules.vocabulary.has_insult(edit.replacement) for edit in self._plain.edits):
            (harm,) = yield [self._text]
            return _decision("allow", Rewrite(self._text, []), harm, [])
        return _decision("allow", self._plain, self._contexts[0].harm, [])

    def _decide_with(self, edits: list[Edit]) -> Search[Harm, Decision]:
        """The decision for the text with these edits, put in terms of the text without them."""
        case = Case(self._rules, apply_edits(self._text, edits))
        decision = yield from case.decide(self._quick)
        self.is_close_call |= case.is_close_call
        reasons = moved_back(self._text, edits, decision.reasons)
        return replace(decision, edits=compose(self._text, edits, decision.edits), reasons=reasons)

    def _stopped(self, action: Action, reading: Rewrite, harm: Harm, reasons: list[Reason]) -> Decision:
        """The caller may mask a blocklist's terms, so all of them are given, and not only the first to be found."""
        rules = self._rules
        text = self._text
        if rules.models.blocklists:
            as_written = listed_terms(text, Rewrite(text, []), rules.models)
            suspected = suspected_terms(self._message, rules.readers, rules.threshold, rules.models)
            terms = distinct([*as_written, *suspected, *listed_terms(text, reading, rules.models)])
            # A term explains a blocklist's answer better than the text or the disguise that it is in.
            others = [one for one in reasons if not harm.is_listed or one.cause not in ("flagged", "disguise")]
            reasons = [*terms, *others]
        return _decision(action, reading, harm, reasons)


def _decision(action: Action, reading: Rewrite, harm: Harm, reasons: list[Reason]) -> Decision:
    return Decision(action, harm.score, reading.text, reading.edits, reasons, dict(harm.categories))
