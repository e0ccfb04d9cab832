"""`camo build` and `camo push`."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from camo_datasets import push
from camo_datasets.cli.flags import one_or_list
from camo_datasets.cli.output import show, tell
from camo_datasets.cli.stopping import cleaning_up_on_sigterm
from camo_datasets.data.export.build import build as run_build
from camo_datasets.entry_points import entry_point


@entry_point(run_build)
def build(data: Sequence[str], *, out: str, **options: Any) -> None:
    """Builds, and says what was built.

    Args:
        data: Files, a folder, a Hub dataset, or offenseval, constraint or demo.
        out: The dataset's folder. Its other configs and files stay.
    """
    with cleaning_up_on_sigterm():
        names = run_build(one_or_list(data), out, **options)
    tell(f"Configs built in {out}: {len(names)}, such as {names[-1]}.")


def _push_command(function: Callable[..., push.Push]) -> Callable[..., None]:
    @wraps(function)
    def command(**options: Any) -> None:
        done = function(**options)
        total = f"{len(done.sizes)} files, {sum(done.sizes.values()):,} bytes"
        if done.url:
            lines = [f"Deleted {path}" for path in done.deleted]
            outcome = f"Pushed {total}, to {done.url}, which is {'private' if done.private else 'public'}."
        else:
            lines = [f"{size:>15,}  {path}" for path, size in done.sizes.items()]
            outcome = f"A push would send these {total}, to {options['repo']}. Nothing was sent."
        show("\n".join([*lines, *done.notes, outcome]))

    # There is no --token, since a command line is visible to other users and stays in the shell's history.
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "token"]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


push_dataset = _push_command(push.push_dataset)
push_model = _push_command(push.push_model)
push_metric = _push_command(push.push_metric)
