"""A held-out level stands for an attack that nobody has seen, so no defence may know anything of it."""

import ast
import json
from pathlib import Path

import pytest

from camo_datasets import restore
from camo_datasets.engine.alphabets import ADVANCED
from camo_datasets.engine.levels import all_levels
from camo_datasets.engine.levels.drawings import BORROWED, DRAWN
from camo_datasets.engine.levels.rare_glyphs import RARE
from camo_datasets.restore.glyphs import FANCY_ALPHABETS

ROOT = Path(__file__).parents[2]
HELD_OUT = {name for name, level in all_levels().items() if level.held_out}
# The levels, their modules, and whatever holds them among others.
FORBIDDEN = HELD_OUT | {name.replace("-", "_") for name in HELD_OUT}
FORBIDDEN |= {"all_levels", "DEFAULT_LEVELS", "AUDIT_LEVELS", "ATTACK_LEVELS", "VARIANTS", "attack"}


def forbidden_uses(source):
    """Those among a module's imports and attributes, and the levels or configs that its strings name."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom | ast.Import):
            paths = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            found |= FORBIDDEN.intersection(".".join(paths).split("."))
        elif isinstance(node, ast.Attribute):
            found |= FORBIDDEN & {node.attr}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found |= {name for name in HELD_OUT if node.value == name or f"{name}-p" in node.value}
    return found


@pytest.mark.parametrize(
    "source",
    [
        "from camo_datasets.engine.levels.drawings import DRAWN",
        "from camo_datasets.engine.levels import rare_glyphs",
        "import camo_datasets.attack.disguises",
        "levels.all_levels()",
        "Camouflager('rare-glyphs')",
        "load_dataset('camo', 'demo-drawings-p50')",
    ],
)
def test_a_use_of_a_held_out_level_is_noticed(source):
    assert forbidden_uses(source)


@pytest.mark.parametrize("folder", ["camo_datasets/guard", "camo_datasets/restore", "fitting"])
def test_no_defence_imports_or_draws_from_a_held_out_level(folder):
    uses = {file.name: forbidden_uses(file.read_text("utf-8")) for file in (ROOT / folder).rglob("*.py")}
    assert uses
    assert {name: found for name, found in uses.items() if found} == {}


def test_the_held_out_alphabets_share_no_glyph_with_any_other():
    sightings = json.loads(Path(restore.__file__).with_name("sightings.json").read_bytes())
    known = {glyph for glyph, _, _ in sightings}.union(*ADVANCED.values(), *FANCY_ALPHABETS)
    for alphabet in (RARE, DRAWN, BORROWED):
        glyphs = set().union(*alphabet.values())
        assert not known & glyphs
        known |= glyphs
