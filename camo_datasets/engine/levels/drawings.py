"""Letters drawn with several characters, and letters of other scripts, that are in none of camo's other alphabets.

They stand for an alphabet that a defence has never met, so nothing may be fitted or tuned to them.
"""

from functools import partial

from camo_datasets.engine.alphabets import Alphabet, parse_alphabet
from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Random, Trick, pick, sample

DRAWN = parse_alphabet(r"""
a /=\ /~\ /+\ ╱-╲
b ]3 |o │3
c (_ <_ (¯
d |} I) ]) c| o| │)
e [≡ |≡ (- (≡
f I= ]= │= |≈
g (_- [_+ (_¬ C¬
h |=| ]~[ I-I !-! ├┤
i ]|[ -I-
j _) _!
k ]< I< │<
l !_ I_ │_ └─
m |Y| /v\ IVI
n ]\[ I\I !\! │╲│
o ⊂⊃ ⟨⟩ (¯)
p |º ]° I° │°
q °| (),
r |‾ I2 ]2 ┌─
s _/‾ _/¯
t ‾|‾ ¯|¯ "|" ─┬─
u !_! I_I ]_[ ╰╯
v ╲╱ \./ \,/
w \V/ |/\| ╲╱╲╱
x ≻≺ ⟩⟨ ›‹
y `-/ '-/ ╲/
z ‾/_ ¯/_ "/_
""")
# No script here is written from right to left, which would reorder the word on a screen.
BORROWED = parse_alphabet("""
a ᗋ Ꭿ ᗗ
b ᗹ ꕗ ხ
c ᑢ ꉔ ㄈ
d ᗫ ꀷ ժ
e ꗋ ᘿ ㅌ
f ꘘ ╒ ꓝ
g Ⴚ ց Ᏽ
h ㅐ ꖾ 廾 ᚺ
i ㅣ ꀤ ᛁ
j ᒙ 亅 ꭻ
k ꗣ 长 Ꮶ
l ㄴ ட ᒷ
m ᘻ ന ᙏ
n ᘯ ռ റ 冂
o ㅇ ഠ ဝ
p ᑶ ᖘ ք
q ᑴ գ ৭
r ᖉ 厂 Ꮢ
s ട ऽ ꕷ
t ㅜ 十 ፕ
u ப 凵 ᑘ
v ᐻ Ꮙ ꓦ
w ᘺ ധ ພ
x メ ᕽ 㐅
y 丫 վ Ꭹ
z ᙆ 之 Ꮓ
""")
_BOTH = {letter: DRAWN[letter] + BORROWED[letter] for letter in DRAWN}


def _replace_up_to_half(alphabet: Alphabet, word: str, random: Random) -> str:
    """Replaces from a third to half of the letters. Those that stay let a person read the others."""
    places = [place for place, letter in enumerate(word) if letter.lower() in alphabet]
    most = len(word) // 2
    fewest = min(most, (len(word) + 2) // 3)
    count = fewest + int(random() * (most - fewest + 1))
    letters = list(word)
    for place in sample(places, count, random):
        letters[place] = pick(alphabet[word[place].lower()], random)
    return "".join(letters)


_TRICKS = (
    Trick("drawn-letters", partial(_replace_up_to_half, DRAWN)),
    Trick("other-scripts", partial(_replace_up_to_half, BORROWED)),
    Trick("drawn-and-other-scripts", partial(_replace_up_to_half, _BOTH)),
)

LEVELS = [
    Level(
        "drawings",
        mix=[(1.0, [trick]) for trick in _TRICKS],
        top=5,
        about="Drawn letters and other scripts that no defence was fitted to",
        held_out=True,
    )
]
