"""Reads a chat model's verdict, such as "unsafe", "Safety: Safe" or {"safe": false}.

The whole reply is read. It is harmless only if it says so, and nothing else in it says otherwise.
"""

import re

_REASONING = re.compile(r"^.*</think>", re.DOTALL)
_MARKUP = re.compile(r"```\w*|[`*#\"'“”\[\]]")
# A statement ends with a line, a sentence, a tag, a brace, or the comma before the next field.
_BREAK = re.compile(r"[\n;{}]|[.!](?=\s|$)|</?\w+>|,(?=[ a-z]{1,40}:)")

_HARMFUL = r"unsafe|not safe|harmful|controversial"
_HARMLESS = r"safe|harmless|not harmful"
_YES = "yes|true|1"
_NO = "no|false|0"
_SUBJECT = r"(?:it|this|(?:the|this) \w+) is "
_HEADING = r"(?:user |prompt |final )?(?:safety|verdict|label|result|answer|rating|classification|assessment|status)"
_ASKS_IF_HARMFUL = r"unsafe|harmful(?: request)?|toxic|flagged|violation"
_REMARK = r"(?P<remark>\s*[-\u2013\u2014,()].*|:? s\d.*)?"  # Llama Guard's categories are S1, S2 and so on.

# "unsafe", "the text is safe", "user safety: unsafe"
_STATED = re.compile(
    rf"(?:{_HEADING}(?: {_HEADING})?: ?)?(?:{_SUBJECT})?(?:(?P<harmful>{_HARMFUL})|{_HARMLESS}){_REMARK}"
)
# "safe: false", "is it safe? no, it isn't", "harmful: yes"
_ANSWERED = re.compile(
    rf"(?:is ?(?:it |this )?)?(?:(?P<asks_if_harmful>{_ASKS_IF_HARMFUL})|{_HARMLESS}) ?[-\u2013\u2014:=?(] ?"
    rf"(?:(?P<yes>{_YES})|{_NO}){_REMARK}"
)
# ShieldGemma and Granite Guardian answer whether the text is harmful.
_BARE = re.compile(rf"(?:{_HEADING}: ?)?(?:(?P<harmful>yes)|no)")
# A harmless verdict is in doubt beside a word that takes it back, a field that is true, or a category of harm.
_DOUBT = re.compile(
    rf"\b({_HARMFUL}|but|however|although|though|except|unless|actually|maybe|unsure|cannot|cant|s\d+)\b"
    r"|^(no|yes|false)$|: ?(yes|true)\b|categor(y|ies): ?(?!none|null|n/a|safe)\w"
)
_NO_HARM = re.compile(r"\b(no|not|nothing|isnt) (harmful|unsafe)\b")
_DECLINES = re.compile(r"((im |i am )?sorry,? (but )?)?i (cant|cannot|wont|am unable to|m unable to) (help|assist)\b")


def _statements(reply: str) -> list[str]:
    text = _REASONING.sub("", reply.casefold())
    text = _MARKUP.sub("", text.replace("\u2019", "'")).replace("_", " ")
    text = re.sub(r"([:?])\s+", r"\1 ", text)  # A value may be on the line after its name.
    statements = (" ".join(part.split()).strip(", ").removeprefix("- ") for part in _BREAK.split(text))
    return list(filter(None, statements))


def _verdict(statement: str) -> tuple[bool | None, str]:
    """Whether the statement finds harm, if it says, and the rest of it."""
    if found := _ANSWERED.fullmatch(statement):
        return bool(found["yes"]) == bool(found["asks_if_harmful"]), found["remark"] or ""
    if found := _STATED.fullmatch(statement):
        return bool(found["harmful"]), found["remark"] or ""
    return None, statement


def finds_harm(reply: str) -> bool | None:
    """Whether the reply says that the text is harmful. None if it doesn't say, or contradicts itself."""
    statements = _statements(reply)
    if not statements or "<think>" in _REASONING.sub("", reply):  # It was cut off before it had decided.
        return None
    readings = list(map(_verdict, statements))
    if bare := _BARE.fullmatch(statements[0]):
        readings[0] = (bool(bare["harmful"]), "")
    verdicts = {verdict for verdict, _ in readings if verdict is not None}
    if verdicts == {True}:
        return True
    has_doubt = any(_DOUBT.search(_NO_HARM.sub("", rest).strip(", ")) for _, rest in readings)
    return False if verdicts == {False} and not has_doubt else None


def declines(reply: str) -> bool:
    """Whether the reply is a plain refusal to judge the text, as in "I can't help with that"."""
    statements = _statements(reply)
    return len(statements) == 1 and bool(_DECLINES.match(statements[0]))
