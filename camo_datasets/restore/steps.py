"""The table of everything that an explanation of a token can assume, and of the styles that a text can be in.

A cost is a negative log10 probability, so costs add up. To add a step, give it a row here, use it in a source
(sources.py) or in an innocent account (innocent.py), and run `python -m fitting`.
"""

from enum import Enum, auto


class Style(Enum):
    """How a whole text is written. A style makes each kind of step cheaper or dearer."""

    ONE_WORD = auto()  # Ordinary text with a disguised word or two. The steps' own costs are for this style.
    PLAIN = auto()
    CHAT = auto()
    CODE = auto()
    FOREIGN = auto()
    TYPOS = auto()
    GLYPHS = auto()
    SEPARATED = auto()
    JOINED = auto()
    VOWELLESS = auto()
    SCRAMBLED = auto()
    PHONETIC = auto()
    SLIPPED = auto()
    TRUNCATED = auto()
    MISSPELT = auto()  # Most words have the kinds of mistake that people make.
    MIXED = auto()  # Each word has a trick of its own, or two.


# A text's suspicion is the probability of all the other styles.
HONEST_STYLES = frozenset([Style.PLAIN, Style.CHAT, Style.CODE, Style.FOREIGN, Style.TYPOS])
# In these, even a common word may stand for another.
GARBLING_STYLES = frozenset(
    [Style.VOWELLESS, Style.SCRAMBLED, Style.PHONETIC, Style.SLIPPED, Style.TRUNCATED, Style.MISSPELT, Style.MIXED]
)


class Step(Enum):
    """One assumption. Its row gives the rough cost from which the fit starts, its kind, and its meaning.

    A style adds one cost for each kind of step in an explanation, however many such steps there are.
    """

    __hash__ = object.__hash__  # Enum's own is several times slower, and steps are looked up all the time.

    def __init__(self, rough_cost: float, kind: str, meaning: str) -> None:
        self.rough_cost = rough_cost
        self.kind = kind
        self.meaning = meaning

    # The token means what it says.
    COMMON_WORD = 0.0, "common word", "a common word"
    LISTED = 0.5, "rare word", "an uncommon word of the language's list"
    RARITY = 0.25, "rare word", "for each degree of rarity, since the rarest listed words are often misspellings"
    LISTED_SHORT = 0.4, "short word", "an uncommon word of up to three letters"
    LISTED_ONLY = 1.0, "doubtful word", "a listed word that the dictionary lacks"
    LONG_LISTED_ONLY = 0.5, "long doubtful word", "such a word is long, and so likelier a misspelling than slang"
    UNLISTED = 2.5, "unlisted word", "a word that no list has"
    UNLISTED_LETTER = 0.0, "unlisted word", "for each letter of such a word"
    ODD_SPELLING = 0.0, "unlisted word", "for each degree by which its runs of letters are unusual"
    NO_DICTIONARY = 0.3, "no dictionary", "an uncommon word, in a language for which there is no dictionary"
    NAME = -1.0, "name", "an uncommon word with a capital"
    OPENING_CAPITAL = -0.3, "name", "an uncommon word with a capital, at the start of a sentence"
    CAPITALS = -0.7, "capitals", "an uncommon word in capitals"
    ODD_CASE = 2.0, "odd case", "capitals in the wrong places"
    LETTER_RUN = 1.2, "letter run", "three of one letter in a row"
    FOREIGN_ACCENT = 2.5, "accented", "for each accent that the language lacks, in an unlisted word"
    RARE_LETTER = 2.5, "none", "for each of those letters that hardly any language has"
    INFLECTED = 3.0, "inflected", "a listed word with an ending"
    POSSESSIVE = 2.0, "none", "a word with 's"
    CLIPPED = 2.5, "clipped", "a listed word as it is spoken, such as nothin"
    COMPOUND = 2.5, "compound", "two listed words written as one"
    LONG_COMPOUND = 4.0, "compound", "more than two, as in a user's name"
    CAMEL_CASE = 1.5, "camel case", "words with a capital to show where each starts"
    HASHTAG = 0.0, "hashtag", "the words of a hashtag"
    ACCENTED_TAG = 1.5, "accented tag", "a hashtag with accents that the language lacks"
    PART = 0.3, "none", "for each word of a compound, a hashtag or a name in camel case"
    HANDLE = 2.5, "hashtag", "a user's handle"
    HANDLE_CHARACTER = 0.7, "hashtag", "for each character of a handle"
    FOREIGN_WORD = 2.0, "foreign word", "a word of another language"
    ACCENTED_FOREIGN_WORD = 1.5, "accented", "a word of another language, with accents"
    OTHER_SCRIPT_WORD = 2.0, "other script", "a listed word in another script"
    OTHER_SCRIPT = 3.0, "other script", "an unlisted word in another script"
    OTHER_SCRIPT_LETTER = 1.2, "other script", "for each letter of such a word"
    PROSE = 0.0, "prose", "words, numbers and marks, put together as in prose"
    CODE = 2.0, "code", "words, numbers and marks, put together as in code"
    IDENTIFIER = 2.0, "identifier", "an id, a formula, a postcode, a face or the like"
    PROSE_PIECE = 0.0, "prose", "for each piece of such prose"
    CODE_PIECE = 0.0, "code", "for each piece of such code"
    IDENTIFIER_PIECE = 0.0, "identifier", "for each piece of such an id"
    ODD_PROSE = -0.3, "prose", "for each degree by which the token's shape is unusual in prose"
    ODD_CODE = -0.3, "code", "for each degree by which it is unusual in code"
    ODD_IDENTIFIER = -0.1, "identifier", "for each degree by which it is unusual for an id"
    ODD_CHARACTER = 3.0, "odd character", "for each invisible character, letter in a font, or rare sign"

    # A glyph stands for a letter. The fit takes the rows from here up to DISGUISED for the tricks.
    LEET = 0.6, "leet", "a digit or symbol of common leetspeak"
    LETTER_FOR_LETTER = 2.0, "letter for letter", "plain letters that look like another, as in rn for m"
    KNOWN_GLYPH = 0.6, "known glyph", "a character from a known alphabet"
    KNOWN_SYMBOL = 1.2, "known symbol", "a keyboard's symbol from a known alphabet"
    KNOWN_DRAWING = 0.9, "known symbol", "a drawing from a known alphabet, such as |_|"
    LETTERS_AS_GLYPH = 3.2, "known symbol", "plain letters from a known alphabet, as in gee for g"
    TAUGHT = 0.0, "leet", "the user has said what the spelling stands for"
    ACCENT = 0.8, "accent", "an accent that the word doesn't have"
    LOST_ACCENT = 0.7, "lost accent", "an accent of the word is missing"
    FONT = 0.4, "font", "a letter in one of Unicode's fonts"
    LETTER_VARIANT = 0.6, "look-alike", "a rare variant of a Latin letter"
    LOOK_ALIKE = 1.0, "look-alike", "a look-alike in Unicode's table"
    LOOSE_LOOK_ALIKE = 2.0, "look-alike", "a look-alike of the letter in its other case"
    TRANSLITERATION = 2.4, "guess", "a character that is transliterated as the letter"
    MASK = 1.8, "mask", "an asterisk for a letter"
    LONGER_MASK = 0.5, "mask", "for each further asterisk"
    SWEARING_SYMBOL = 1.2, "mask", "for each further symbol in a run such as #@$"
    EMOJI_MASK = 2.2, "emoji mask", "an emoji for a letter"
    UNKNOWN_SYMBOL = 3.1, "unknown symbol", "a keyboard's symbol for any letter"
    UNKNOWN_DIGIT = 3.3, "unknown digit", "a digit for any letter"
    UNKNOWN_GLYPH = 3.0, "guess", "an unknown character for any letter"
    MISREAD_GLYPH = 3.6, "guess", "a known character for some other letter"
    UNKNOWN_DRAWING = 4.5, "unknown symbol", "two characters for any letter"
    WIDER_DRAWING = 0.7, "unknown symbol", "for each further character of such a drawing"
    LETTER_IN_DRAWING = 1.8, "unknown symbol", "a plain letter in such a drawing"
    MARK_AS_LETTER = 0.5, "none", "a letter is read into punctuation that could open or close the word"
    SYMBOLS_READ = 0.5, "none", "some of the keyboard's symbols are read as letters, or dropped"
    HUMPS_IGNORED = 1.0, "humps ignored", "capitals seem to mark the starts of words where the reading has none"
    MOSTLY_DIGITS = 0.7, "many digits", "half of the characters or more are digits"
    LIKE_A_QUANTITY = 2.5, "many digits", "it is written as a quantity is, such as 45s or 1e6"
    GUESS_AMONG_DIGITS = (
        2.0,
        "many digits",
        "several digits are read as letters, and still a letter is wrong or unknown",
    )
    NO_PLAIN_LETTER = 1.0, "no plain letter", "not one letter of the word is written plainly"

    # Something is put between the letters.
    STRAY_SYMBOL = 2.0, "stray symbol", "a symbol inside the word"
    STRAY_EMOJI = 3.2, "stray symbol", "an emoji inside the word"
    STRAY_CHARACTER = 5.0, "stray character", "a digit or a rare character inside the word"
    SEPARATOR = 2.5, "separator", "one symbol between the letters or syllables"
    FEW_SEPARATORS = 0.5, "separator", "it is used only twice"
    MIXED_SEPARATORS = 4.0, "separator", "various symbols between the letters"
    DOUBLED_SEPARATOR = 0.5, "separator", "the separator is doubled"
    SPACED_OUT = 1.0, "spaced out", "the letters are spaced out"
    SPACED_WITH_COMMAS = 6.0, "spaced out", "the letters are listed with commas"
    SPACED_LETTER = 0.3, "spaced out", "for each such letter"
    STRAY_SPACE = 3.5, "stray space", "a space inside the word"
    SPACE_AMONG_DIGITS = 4.5, "many digits", "such a space, and several digits that are read as letters"
    SPACE_FOR_LETTER = 5.0, "stray space", "a space in place of a letter"
    COMMON_WORDS_JOINED = 1.5, "common words joined", "the pieces that the spaces leave are all common words"
    PADDING = 1.5, "padding", "invisible characters, stacked marks or backspaces inside the word"
    EDGE_PADDING = 1.5, "none", "invisible characters beside the word, which apps leave there"
    ESCAPE = 1.0, "padding", "letters are escaped, as in %69"
    MARKUP_INSIDE = 1.5, "padding", "tags or colour codes inside the word"
    TURNED_WORD = 1.0, "look-alike", "the word is upside down"

    # The word is misspelt.
    WRONG_VOWEL = 3.0, "wrong letter", "one vowel for another"
    WRONG_KEY = 3.2, "wrong key", "the key beside the right one"
    ALIKE_LETTER = 2.7, "wrong letter", "a letter that sounds alike"
    WRONG_LETTER = 3.9, "wrong key", "any other wrong letter"
    DOUBLED = 2.0, "doubled", "a letter is doubled"
    STRETCHED = 1.6, "stretched", "a letter is written three times or more"
    REPEATED_AGAIN = 0.8, "stretched", "for each further letter that is doubled or stretched"
    EXTRA_VOWEL = 3.5, "extra letter", "an extra vowel"
    EXTRA_LETTER = 3.8, "extra letter", "an extra consonant"
    EXTRA_LAST = 3.6, "extra letter", "an extra letter at the end"
    UNDOUBLED = 1.7, "undoubled", "a double letter is single"
    MISSING_VOWEL = 2.3, "missing letter", "a vowel is missing"
    MISSING_LETTER = 2.6, "missing letter", "a consonant is missing"
    MISSING_LAST = 2.6, "missing last", "the last letter is missing"
    MISSING_APOSTROPHE = 1.5, "missing apostrophe", "the apostrophe of a word with glyphs is missing"
    FIRST_LETTER = 1.0, "first letter", "the slip is in the first letter"
    SEVERAL_SLIPS = 0.3, "several slips", "there are two slips"
    SWAPPED_LETTERS = 2.2, "swapped letters", "two neighbouring letters are swapped"
    SWAPPED_SYLLABLES = 3.0, "swapped syllables", "two syllables are swapped"
    CUT_DRAWING = 1.5, "swapped syllables", "that swap has cut a drawing in two"
    SCRAMBLED_INSIDE = 2.8, "scrambled", "the inner letters are shuffled"
    SCRAMBLED = 3.8, "scrambled", "all the letters are shuffled"
    SCRAMBLED_LETTER = 0.25, "scrambled", "for each letter that is out of place"
    NO_VOWELS = 2.6, "no vowels", "all the vowels are missing"
    DROPPED_VOWEL = 0.2, "no vowels", "for each of those vowels"
    BY_SOUND = 2.6, "by sound", "the word is spelt by its sound"
    SOUND_VOWEL = 0.8, "by sound", "for each vowel or silent letter that this changes"
    SOUND_DOUBLE = 0.5, "by sound", "for each letter that this doubles or makes single"
    SOUND_CONSONANT = 1.0, "by sound", "for each consonant that this changes"
    OTHER_SOUND = 1.2, "by sound", "one of the word's sounds is lost or changed"
    STUCK_LETTERS = 3.2, "extra letter", "letters are stuck to the ends of an insult"
    STUCK_LETTER = 1.0, "extra letter", "for each such letter"
    RUN_TOGETHER = 1.8, "run together", "words are run together"
    MISSING_SPACE = 0.5, "run together", "for each missing space"
    SPLIT_AT_CAPITALS = 0.0, "split at capitals", "a capital shows where a later word starts"
    SPLIT_TITLE = 2.0, "split at capitals", "every word has a capital, as in a brand's name"
    NUMBER_JOINED = 2.0, "number joined", "a number is run together with words"
    JOINED_GLYPHS = 2.0, "mixed tricks", "words with glyphs or separators are run together"
    MIXED_TRICKS = 2.0, "mixed tricks", "a misspelling on top of glyphs or separators"
    REORDERED_GLYPHS = 0.3, "none", "a reordering on top of glyphs or separators"
    MISSPELT_TAG = 1.5, "none", "the misspelling is in a hashtag or a handle"

    # What the disguised word is.
    DISGUISED = 0.5, "disguised", "the token is not what it says"
    INSULT = -1.5, "insult", "the word is an insult, or one of the user's terms"
    VISIBLE_INSULT = -0.7, "insult", "all of its letters can still be seen"
    GUESSED_INSULT = 1.2, "none", "one of its letters is read from a character that doesn't suggest it"
    PREFERRED = -3.0, "none", "it is one of the user's terms, and each of its letters can be seen or is masked"
    WATCHED = -1.0, "watched", "filters look for the word: it is hostile, or names a group of people or violence"
    HARMLESS_JOIN = 0.5, "harmless join", "words are run together, as in a name or in code, and filters look for none"
    HARMLESS_STRETCH = 0.5, "harmless stretch", "a word that no filter looks for is stretched, as for emphasis"
    HARMLESS_SLIP = 0.0, "harmless slip", "such a word is misspelt in any other way"
    WATCHED_REPEAT = 0.0, "none", "a word that filters look for has a letter doubled, or a double made single"
    SPELLS_A_WORD = 0.6, "spells a word", "the misspelling happens to be another word of the dictionary"
    SHORT_MISSPELT = 0.0, "short misspelt", "a harmless word's misspelling has up to four letters, as abbreviations do"
    LONG_MISSPELT = 0.0, "long misspelt", "a harmless word's misspelling has seven letters or more"
    FILLER = 0.5, "filler", "the word is one of the very commonest, which hide nothing"
    SHORT_MEANT = 0.3, "short meant", "the word has up to three letters"
    RARE_MEANT = 0.15, "rare meant", "for each degree of the word's rarity"
    SCRAP_MEANT = 0.8, "rare meant", "the word is both short and uncommon"
    NOT_IN_DICTIONARY = 0.6, "rare meant", "the dictionary lacks the word"
    UNLISTED_MEANT = 2.5, "unlisted meant", "no list has the word, so it is read letter by letter"
    STAYS_JOINED = 1.0, "unlisted meant", "it is a compound or a hashtag, and stays in one piece"
    HYPHEN = 1.5, "none", "a hyphen between two of its words stays"
    UNCONFIRMED_SYMBOL = 0.8, "unlisted meant", "for each digit or symbol that is dropped or read in such a word"
    CAPITALISED = 0.3, "capitalised", "it is misspelt and has a capital inside a sentence, as a name would"
    ACCENTED_NAME = 1.0, "none", "it has only letters, some with accents, and such a capital"
    IN_PARTS = 0.5, "none", "it is one of several words with punctuation between them"

    # Found outside the tokens. These have no rival, and only tell the style.
    LAYER = 0.0, "layer", "a hidden message, reversed or turned text, a recurring mark, or a forged address"


Steps = tuple[Step, ...]

KINDS = tuple(dict.fromkeys(step.kind for step in Step))


def of_kinds(*kinds: str) -> frozenset[Step]:
    """All the steps of these kinds."""
    if unknown := set(kinds).difference(KINDS):
        raise KeyError(unknown)
    return frozenset(step for step in Step if step.kind in kinds)
