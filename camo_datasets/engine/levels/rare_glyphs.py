"""Look-alikes that are in none of camo's other alphabets. The restorer is never fitted to them."""

from camo_datasets.engine.alphabets import parse_alphabet
from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Random, Trick, pick, sample

RARE = parse_alphabet("""
a Ⲁ Ѧ ል ᕱ ꋬ
b Ⴆ Ѣ ♭ ꃳ
c Ͼ ᘓ ⊏ ᥴ
d ძ ᕲ ᗞ ԃ
e ᙓ ቿ Ҽ ᥱ ꏂ
f ᚨ ቻ ⨍ Ӻ
g ᘜ ဌ Ԍ ꍌ
h Ⴙ ዘ ♄ Ԋ
i ⵊ ፗ ⌶ ꒐
j ⌋ ᒚ ꒻
k Ⲕ Ҡ ጕ ꀘ
l ⌊ ረ ╚ ꒒
m ᙢ ጠ ꂵ ᛖ
n ᘉ ⋂ ከ ᥒ
o ⵔ ዐ ◎ ᦞ ꄲ
p ᕵ የ ᚹ ꉣ
q ᕴ ዒ ꆰ
r ᚱ ዪ ꋪ ┏
s ᦓ ነ ꌗ ⟆
t ፐ ꓄ ┳ ϯ
u ᙀ ሀ ꒤ ⊔
v ᐺ ꒦ ▽
w ᙡ ሠ ꅐ Ⲱ
x ⵝ ꉧ ᚷ ⤫
y ᖻ ሃ ꌦ Ⴘ
z Ⲍ ☡ ꁴ
""")
_LETTERS_A_GLYPH = 3  # With more of them replaced, people would struggle to read the word.


def _replace_some(word: str, random: Random) -> str:
    letters = [*word]
    places = [place for place, letter in enumerate(word) if letter.lower() in RARE]
    most = len(word) // _LETTERS_A_GLYPH
    count = 1 + int(random() * most)
    for place in sample(places, count, random):
        letters[place] = pick(RARE[word[place].lower()], random)
    return "".join(letters)


LEVELS = [
    Level(
        "rare-glyphs",
        [Trick("rare-glyphs", _replace_some)],
        top=5,
        about="Look-alikes that the restorer was not fitted to",
        held_out=True,
    )
]
