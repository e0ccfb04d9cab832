"""The restorer's settings that are chosen, and not fitted. Costs and margins are negative log10 probabilities."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """How hard to look for a token's readings. Every limit also bounds the time that one token can take.

    Args:
        margin: How much costlier than the best explanation a reading may be, and still be worth finding.
        slack: How much costlier still it may be, and be kept if it is found anyway.
        most_readings: How many explanations of a token are kept.
        most_neighbours: How many of the words near a misspelling are weighed.
        search_steps: For each character of a token, how many steps the search through its glyphs may take, once
            it has found a word.
        rarest_trusted: A dictionary word that costs less than this is never doubted, unless it is short.
        most_mended: How many of the ways to read a token's glyphs are also searched for misspellings.
        least_room: Once a reading is found, letters with glyphs are mended or read as an unlisted word only if the
            words and steps of such a reading may cost this much, and still compete.
        is_quick: Only the likeliest reading matters. The search stops once the glyphs plainly spell a common word,
            hashtags aren't searched for slips, and the neighbouring words are asked only in a close call.
        hears_loosely: Also weigh the words that sound only nearly the same.
    """

    margin: float
    slack: float
    most_readings: int
    most_neighbours: int
    search_steps: int
    rarest_trusted: float
    most_mended: int = 2
    least_room: float = 4.0
    is_quick: bool = False
    hears_loosely: bool = False


@dataclass(frozen=True)
class Settings:
    """The thresholds of the word lists, the search and the final choice."""

    # For the likeliest reading and for suspicion.
    quick: Effort = Effort(
        margin=1.3,
        slack=0.0,
        most_readings=6,
        most_neighbours=8,
        search_steps=4,
        rarest_trusted=6.2,
        most_mended=1,
        least_room=8.5,
        is_quick=True,
    )
    # For `readings` and `analyse`, whose callers want the unlikely rivals too.
    thorough: Effort = Effort(
        margin=2.5, slack=1.5, most_readings=16, most_neighbours=14, search_steps=7, rarest_trusted=5.3
    )
    # For a second look at a text that is garbled throughout, in which no word is trusted.
    garbled: Effort = Effort(
        margin=3.0,
        slack=1.5,
        most_readings=20,
        most_neighbours=24,
        search_steps=7,
        rarest_trusted=0.0,
        hears_loosely=True,
    )
    # A text gets that second look if it is this likely to be garbled.
    least_garbled_probability: float = 0.5
    # Only so many tokens of a text get that second look.
    most_garbled_tokens: int = 200

    # A word of n letters is trusted if it costs less than `trusted_base + n * trusted_per_letter`.
    trusted_base: float = 2.2
    trusted_per_letter: float = 0.7
    # Hardly any word costs less than this, so a search that leaves less for the word can't succeed.
    least_word_cost: float = 2.0
    # Words that cost less than this are fillers, such as "the".
    filler_word: float = 3.0
    # Words that cost less than this need no dictionary to vouch for them.
    common_word: float = 4.5
    # Rarity is counted from this cost up, in degrees of `rarity_degree`.
    rare_from: float = 5.5
    rarity_degree: float = 0.5
    # An insult or a user's term is taken to be at least this common.
    rarest_insult: float = 5.8
    # Rarer words of other languages count only if they have accents.
    rarest_plain_foreign_word: float = 5.0
    # A learnt vocabulary is believed as much as the public list once its counts add up to this.
    half_trusted_vocabulary: int = 20_000
    # A compound's parts are no cheaper than this, or every pair of common words would be a likely compound.
    commonest_compound_part: float = 4.3

    # How many of the likeliest words each search covers. A word that is spelt out in full is found however rare it is.
    words_for_slips: int = 160_000
    words_for_glyphs: int = 60_000
    words_for_sounds: int = 30_000
    # For each character of a token, how many steps the search through its glyphs may take while it has found no word.
    # A token that is all ASCII never gets more than its effort's `search_steps`.
    most_search_steps: int = 12
    # A longer token can only be several words that ran together.
    longest_searched: int = 64
    # How much dearer a style can make a token as written. The search allows for that before it knows the style.
    style_allowance: float = 1.5
    # The same for a token that isn't one plain word. Such tokens are usual in code, and not in disguised text.
    odd_token_allowance: float = 4.0
    # How much costlier than its likeliest innocent explanation another may be, and still be kept as a sign of style.
    innocent_margin: float = 3.5
    # The glyphs have settled a token if they spell a word that costs less than this, with any second-best glyphs.
    settled_within: float = 5.7
    # Reading a glyph as any letter is far-fetched from this cost up, and is tried only after this further cost.
    far_fetched_cost: float = 2.7
    far_fetched_delay: float = 2.0

    # A style with less probability than this is left out of the average.
    least_style_share: float = 0.002
    # The neighbouring words can't overturn a lead of this much, so a quick reading doesn't ask them.
    decisive_lead: float = 3.0
    # How much likelier a word is when it follows the word that it follows in one of the user's phrases.
    preferred_pair_gain: float = 3.0
    # A reading is written only if it has this probability, and more than the token as written.
    least_probability: float = 0.15
    # An insult is written only if all the insults together have this probability, and the token as written has less
    # than one of the next two. The higher limit is for an insult whose letters can all be seen.
    least_insult_probability: float = 0.4
    most_innocence_for_an_insult: float = 0.3
    most_innocence_for_a_visible_insult: float = 0.45
    # Traffic has more honest texts than the fit's examples, so suspicion takes them to be this much likelier.
    honest_prior: float = 2.0
    # `readings` leaves out what is less likely than this.
    least_listed_probability: float = 1e-5


SETTINGS = Settings()
