"""`camo build` and `camo push`."""

from functools import partial
from typing import Any

from camo_datasets.cli.flags import DATA_HELP, add_camouflage_flags, add_command, add_data_flags, add_list, one_or_list
from camo_datasets.cli.output import show, tell


def _build(data: list[str], **options: Any) -> None:
    from camo_datasets.folder import build

    names = build(one_or_list(data), **options)
    tell(f"Configs built in {options['out']}: {len(names)}, such as {names[-1]}.")


def _push(kind: str, **options: Any) -> None:
    from camo_datasets import push

    done = getattr(push, f"push_{kind}")(**options)
    sizes = done.sizes
    total = f"{len(sizes)} files, {sum(sizes.values()):,} bytes"
    if done.url:
        lines = [*(f"Deleted {path}" for path in done.deleted), *done.notes]
        lines.append(f"Pushed {total}, to {done.url}, which is {'private' if done.private else 'public'}.")
    else:
        lines = [*(f"{size:>15,}  {path}" for path, size in sizes.items()), *done.notes]
        lines.append(f"A push would send these {total}, to {options['repo']}. Nothing was sent.")
    show("\n".join(lines))


def add_commands(commands: Any) -> None:
    parser = add_command(commands, "build", _build, "Write a corpus's camouflaged configs as Parquet, with a card.")
    parser.add_argument("data", nargs="+", metavar="CORPUS", help=DATA_HELP)
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder; its other configs and files stay")
    add_list(
        parser, "--configs", "such as l3-v2-p50, or paper for the original and its 30 (default: all but pyleetspeak)"
    )
    parser.add_argument("--name", help="what the configs' names start with (default for your own data: custom)")
    parser.add_argument("--num-proc", type=int, metavar="N", help="processes to use (default: 1)")
    add_data_flags(parser)
    add_camouflage_flags(parser)

    about = "Publish a dataset, a model or the metric on the Hub, privately unless told otherwise."
    kinds = commands.add_parser("push", help=about, description=about).add_subparsers(metavar="KIND", required=True)
    for kind, about, folder in (
        ("dataset", "Publish a built folder's configs.", "a folder that camo build wrote"),
        ("model", "Publish a trained model with its scores.", "a regime's folder in a run, or a saved model"),
        ("metric", "Publish the metric for evaluate.load.", None),
    ):
        parser = add_command(kinds, kind, partial(_push, kind), about)
        if folder:
            parser.add_argument("folder", metavar="DIR", help=folder)
        parser.add_argument("repo", metavar="OWNER/NAME", help="the repository, which is created if need be")
        if kind == "model":
            parser.add_argument("--report", metavar="RUN", help="the folder of this model's audit, for its scores")
            parser.add_argument(
                "--private-words", action="store_true", help="also publish the restorer's words that public lists lack"
            )
        parser.add_argument("--public", action="store_true", help="create a public repository, or push to one")
        parser.add_argument(
            "--dry-run", action="store_true", help="list what would leave the machine, and send nothing"
        )
