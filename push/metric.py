"""Publishes the metric as the Space that `evaluate.load("owner/name")` reads."""

from importlib.resources import files
from typing import Any

from camo_datasets.data.export.cards import CARD_FILE, Card
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.push.hub import Push, Remote, Repository

_SCORING = "_camo_scoring"
_PAGE = (
    b"<!doctype html>\n<title>Camouflage robustness</title>\n<p>A metric for <code>evaluate</code>. See README.md.\n"
)


@entry_point(Repository)
def push_metric(repo: str, **options: Any) -> Push:
    """Publishes the metric with a copy of the scoring code, so that it loads without this package.

    Args:
        repo: The repository, as owner/name. It is created if need be.
    """
    repository = Repository(repo, "space", **options)
    name = repo.partition("/")[2]
    if "." in name or name == _SCORING:
        raise CamoError(f"evaluate can't import a metric called {name}. Choose a name such as camouflage_robustness.")
    package = files("camo_datasets")
    script = (package / "metric" / "camouflage_robustness.py").read_text("utf-8")
    script = script.replace("from camo_datasets.metric.scoring import", f"from .{_SCORING} import")
    card = Card.parse((package / "metric" / CARD_FILE).read_bytes(), "camo")
    text = "".join(line for line in card.above.splitlines(keepends=True) if "import METRIC_PATH" not in line)

    def plan(remote: Remote) -> Push:
        own = remote.card.with_defaults(card.metadata | {"sdk": "static"})
        contents = {
            CARD_FILE: own.render(text.replace("METRIC_PATH", f'"{repo}"')),
            f"{name}.py": script.encode(),
            f"{_SCORING}.py": (package / "metric" / "scoring.py").read_bytes(),
        }
        page = {} if "index.html" in remote.paths else {"index.html": _PAGE}  # A static Space must have one.
        return Push(contents | page, ["These are camo's own code and card, with none of your data."])

    return repository.push(plan, "Add or update the camouflage robustness metric")
