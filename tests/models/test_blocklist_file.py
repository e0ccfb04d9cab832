import random
import re

import pytest

from camo_datasets import CamoError
from camo_datasets.models.blocklist_file import read_blocklist, write_blocklist
from camo_datasets.models.terms import Terms
from camo_datasets.term_lists import read_terms


def saved(folder, suffix, text):
    path = folder / f"list.{suffix}"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("txt", "idiot, moron"),
        ("txt", "idiot;moron;\n"),
        ("txt", "idiot、moron"),
        ("txt", "idiot,\nmoron,\n"),
        ("txt", "\"idiot\"\n'moron',\n"),
        ("txt", "“idiot”\n‘moron’"),
        ("txt", "idiot,3\nmoron, 0.5"),
        ("txt", "idiot\t3\nmoron\t1\t2"),
        ("txt", "- idiot\n* moron"),
        ("txt", "1. idiot\n2) moron"),
        ("txt", "---\nwords:\n  - idiot\n  - 'moron'"),
        ("txt", "# word, note\nidiot # mild, really\n// next\nmoron\t# mild"),
        ("txt", "\ufeffidiot\u200b\r\r\ufeffmoron\u00a0\r\n\x1a"),
        ("txt", '["idiot", "moron"]'),
        ("txt", "word\tkind\nidiot\tinsult\nmoron\tinsult"),
        ("csv", "idiot\nmoron"),
        ("csv", "```csv\nsep=;\nterm;note\nidiot;\nmoron;\n```"),
        ("csv", "idiot,3\nmoron,2"),
        ("csv", "Word\nidiot\nmoron"),
        ("csv", 'id,term,note\n1,idiot,"mild,\nreally"\n,,\n2,"moron",'),
        ("csv", "Our list;\n\nBad words;Severity\nidiot;0,5\nmoron;1"),
        ("tsv", "phrase\tcount\nidiot\t1532\nmoron\t7"),
        ("json", '[\n"idiot",\n"moron", null]'),
        ("json", '{"version": 2, "words": ["idiot", "moron"]}'),
        ("json", '[{"id": 1, "word": "idiot"}, {"word": "moron"}]'),
        ("jsonl", '{"term": "idiot"}\n\n"moron"\n'),
    ],
)
def test_lists_as_people_keep_them(tmp_path, suffix, text):
    path = saved(tmp_path, suffix, text)
    assert read_blocklist(path).lines == read_terms(path) == ["idiot", "moron"]


@pytest.mark.parametrize(
    "line", ["/idiot/gi", "/a{1,3}; # b/", "#scam", "14", "-_-", "'tis", "a$$", "4:20", "rule 34", "*@ss", "word"]
)
def test_a_line_is_kept_whole(tmp_path, line):
    assert read_blocklist(saved(tmp_path, "txt", f"idiot\n{line}\n")).lines == ["idiot", line]


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("txt", "fool\ngo home, loser", "line 2: 'go home, loser' could be one phrase"),
        ("csv", "idiot,insult\nmoron,insult", "line 1"),
        ("txt", "14,88", "line 1"),
        ("txt", ";)", "line 1"),
        ("txt", "**idiot**", "line 1"),
        ("csv", "term,count\nidiot,3\nTotal,3", "line 3 seems to be the table's total"),
        ("txt", "fool\nword, loser\nidiot", "line 2"),
        ("csv", "idiot,word\nkill yourself,phrase", "line 1 reads as a header"),
        ("txt", "# a\n\nid[i1]ot", "line 3: 'id[i1]ot' looks like a pattern"),
        ("txt", "fool\nidiot (mild)", "line 2"),
        ("txt", "idiot - mild", "line 1"),
        ("txt", "idiot #mild", "line 1"),
        ("txt", "idiot=3", "line 1"),
        ("txt", '"idiot\nmoron', "line 1"),
        ("txt", "['idiot', 'moron']", "line 1"),
        ("txt", "words\nidiot", "line 1: 'words' may be a heading"),
        ("txt", "block:\n- idiot\nallow:\n- hello", "line 3"),
        ("csv", "term,note\ngo home, loser,mild", "line 2 has 3 cells"),
        ("csv", 'term,note\n"idiot,a\nmoron,b', "line 2 isn't valid CSV"),
        ("csv", 'term\n"idiot\nmoron"', "line 2"),
        ("csv", "term,word\na,b", "which of"),
        ("csv", "term,enabled\nidiot,no", "'enabled'"),
        ("csv", "term,note\n", "no terms"),
        ("json", '["idiot",\n moron]', "line 2 isn't valid JSON"),
        ("json", '{"block": ["idiot"], "allow": ["hello"]}', "one array"),
        ("json", '["idiot", ["moron"]]', "item 2"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(tmp_path, suffix, text, message):
    with pytest.raises(CamoError, match=re.escape(message)):
        read_blocklist(saved(tmp_path, suffix, text))


def test_a_term_that_could_be_a_pattern_gets_one_message(tmp_path, caplog):
    terms = read_blocklist(saved(tmp_path, "txt", "literal:18+\n[deleted]\nfools?\nf*ck"))
    assert [hit.term for hit in terms.find("I am 18, a fool. 18+ [deleted]")] == ["18+", "[deleted]"]
    (message,) = caplog.messages
    assert "line 2: '[deleted]'" in message and "1 more" in message


def test_what_is_written_is_read_back(tmp_path):
    rng = random.Random(0)
    pieces = [*",;\"'#-/*\\[]{}|:“、\t 3", "ab", "term", "literal:", "\u200b", "é", "- ", " # "]
    for _ in range(1500):
        phrases = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 3))]
        try:
            terms = rng.choice([Terms, Terms.literal])(phrases)
        except CamoError:
            continue
        write_blocklist(terms, tmp_path / "list.txt")
        assert read_blocklist(tmp_path / "list.txt").lines == terms.lines
