"""The reader that takes the restorer's rival readings of each doubtful span."""

import math
from collections.abc import Iterator

from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.restore.rendering import as_edit

_MOST_RIVALS_A_SPAN = 8
_LEAST_PROBABILITY = 1e-9


class RivalReadings:
    """It knows glyphs, sounds and slips, and any word of the language, but needs the word's boundaries."""

    def suspects(self, message: Message) -> Iterator[Suspect]:
        for doubt in message.doubts:
            written = message.text[doubt.start : doubt.end]
            is_settled = bool(message.certain_in(doubt.start, doubt.end))
            rivals = [reading for reading in doubt.readings if reading.text != written][:_MOST_RIVALS_A_SPAN]
            for rival in rivals:
                edit = as_edit(doubt.start, written, rival.text, ())
                if is_settled and edit in message.certain_in(doubt.start, doubt.end):
                    continue
                clues = {
                    "log_probability": math.log10(max(rival.probability, _LEAST_PROBABILITY)),
                    "behind_best_rival": math.log10(rivals[0].probability / rival.probability),
                    "is_likeliest": rival is doubt.readings[0],
                    "more_words": min(2, max(0, rival.text.count(" ") - written.count(" "))),
                }
                yield Suspect("rival_reading", edit.start, edit.end, clues, edit.replacement, edit)
