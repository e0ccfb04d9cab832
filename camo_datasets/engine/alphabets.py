"""The glyphs that stand in for each letter, written from classic leetspeak and Unicode's character charts."""

from collections.abc import Mapping

Alphabet = Mapping[str, tuple[str, ...]]


def parse_alphabet(table: str) -> dict[str, tuple[str, ...]]:
    """Reads a table in which each line has a letter and then its glyphs."""
    rows = [line.split() for line in table.strip().splitlines()]
    return {letter: tuple(glyphs) for letter, *glyphs in rows}


BASIC: Alphabet = parse_alphabet("""
a 4 @ à á â ã ä å ā ă ą ǎ ȧ α а Д Λ
e 3 € è é ê ë ē ĕ ė ę ě ȩ ɛ ε е є Ǝ
i 1 ! ì í î ï ĩ ī ĭ į ı ǐ ι і ¡
o 0 ° ò ó ô õ ö ø ō ŏ ő ǒ ο σ о Θ
u _ ù ú û ü ũ ū ŭ ů ű ų ǔ µ υ ս
""")

INTERMEDIATE: Alphabet = parse_alphabet(r"""
a 4 @ /\ /-\ à á â ã ä å ā ă ą ǎ ȧ α а Д Λ
b 8 6 |3 13 ß ƀ ɓ Ь в
c ( < [ ¢ © ç ć č ĉ с
d |) [) ď đ ð ɗ ԁ
e 3 & [- € £ è é ê ë ē ĕ ė ę ě ȩ ɛ ε е є
f |= ph ƒ ḟ ғ Ϝ
g 9 6 ğ ĝ ġ ģ ǥ ɡ
h # |-| ]-[ ĥ ħ ḩ һ н
i 1 ! | ì í î ï ĩ ī ĭ į ı ǐ ι і ¡
j _| ĵ ǰ ɉ ј
k |< |{ ķ ƙ ǩ κ к
l 1 | |_ £ ĺ ļ ľ ł ℓ
m |\/| /\/\ ^^ ṁ ṃ ɱ м ₥
n |\| /\/ ñ ń ņ ň ŋ η и п
o 0 () [] ° ò ó ô õ ö ø ō ŏ ő ǒ ο σ о Θ
p |* |> þ ƥ ṗ ρ р
q 9 0_ ɋ ʠ ԛ
r 2 |2 ® ŕ ŗ ř ȓ Я г
s 5 $ z § ś ŝ ş š ș ѕ
t 7 + † ţ ť ŧ ț τ т
u v |_| (_) ù ú û ü ũ ū ŭ ů ű ų ǔ µ υ ս
v \/ ṽ ṿ ν ѵ
w \/\/ vv ŵ ẁ ẅ ω ш
x >< % × ẋ χ х
y `/ ¥ ý ÿ ŷ γ у
z 2 7_ ź ż ž ƶ
""")

_ADVANCED_ONLY = parse_alphabet(r"""
a ^ /_\ (L ∆ ∀ 𝕒 ค
b !3 )3 /3 ฿ ℬ Ꮟ
c { (( ⊂ ℂ ᑕ
d |] |> cl ∂ 𝕕 ᗪ
e [= |=- ∑ ∈ ℯ Ξ ヨ
f /= |# ℱ ₣ ∫
g (_+ C- [, ℊ Ꮆ
h }{ )-( |~| ℍ ん
i ][ ; ] ∣ ℐ 工
j _/ _] ⌡ 𝕛 ʝ
k |( 1< ₭ 𝕜 Ҝ
l 1_ [_ ][_ ∟ ℒ し
m [V] |v| (\/) ℳ ᗰ 爪
n [\] {\} ^/ ∩ ℕ ภ
o <> {} (.) ∅ ⊙ ◯ 口
p |° |^ |7 ℙ ₱ 尸
q (_,) <| ℚ 𝕢 Ɋ
r /2 |? |` 12 ℝ ℛ 尺
s _/` ~ ∫ 𝕤 ร ᔕ
t -|- '|' ]- ⊤ 𝕥 丅
u L| \_/ [_] ∪ 𝕦 ひ
v |/ \| ∨ √ 𝕧
w \^/ \|/ (/\) ₩ 𝕨 山
x }{ )( ⨯ 𝕩 乂
y '/ \|/ `( Ψ 𝕪 ㄚ
z -/_ ~/_ ℤ ≥ 乙
""")

ADVANCED: Alphabet = {letter: glyphs + _ADVANCED_ONLY[letter] for letter, glyphs in INTERMEDIATE.items()}
