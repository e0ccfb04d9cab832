"""The one way to the Hub: a check of who will see the repository, then one commit that switches to the new files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from camo_datasets.data.export.cards import CARD_FILE, Card
from camo_datasets.data.export.manifest import DATA_FILE, MANIFEST_FILE
from camo_datasets.errors import CamoError, flag
from camo_datasets.push.errors import explain

_FILES_A_COMMIT = 90  # The Hub advises under 100.


@dataclass(frozen=True)
class Push:
    """What a push sent, or what a dry run would send."""

    files: Mapping[str, Path | bytes]  # The keys are paths in the repository.
    notes: Sequence[str] = ()  # These say what the files hold.
    deleted: Sequence[str] = ()
    url: str | None = None  # This is None after a dry run, and so is `private`.
    private: bool | None = None

    @property
    def sizes(self) -> dict[str, int]:
        return {
            path: len(file) if isinstance(file, bytes) else file.stat().st_size for path, file in self.files.items()
        }


@dataclass(frozen=True)
class Remote:
    """A repository as it is before the push."""

    paths: frozenset[str] = frozenset()
    card: Card = field(default_factory=Card)
    manifest: bytes | None = None


def _in_commits(push: Push, remote: Remote) -> list[list[CommitOperation]]:
    """Plans one commit if that is small enough. Otherwise data is added before the card, and deleted after it.

    That is safe, since a data file's name holds its hash and nothing loads it until the card lists it.
    """
    data = [path for path in push.files if DATA_FILE.fullmatch(path)]
    ahead: list[CommitOperation] = [
        CommitOperationAdd(path, push.files[path]) for path in data if path not in remote.paths
    ]
    switch: list[CommitOperation] = [
        CommitOperationAdd(path, file) for path, file in push.files.items() if path not in data
    ]
    deletions: list[CommitOperation] = [CommitOperationDelete(path) for path in push.deleted]
    if not data or len(ahead + switch + deletions) <= _FILES_A_COMMIT:
        return [ahead + switch + deletions]

    def chunks(operations: list[CommitOperation]) -> list[list[CommitOperation]]:
        return [operations[start : start + _FILES_A_COMMIT] for start in range(0, len(operations), _FILES_A_COMMIT)]

    return [*chunks(ahead), switch, *chunks(deletions)]


@dataclass(frozen=True)
class Repository:
    """Where a push goes.

    Args:
        public: Create a public repository, or allow a push to one. A new repository is otherwise private.
        dry_run: List what would leave the machine, and make no request.
        token: In place of the one from `hf auth login` or HF_TOKEN.
    """

    repo: str
    kind: Literal["dataset", "model", "space"]
    _: KW_ONLY
    public: bool = False
    dry_run: bool = False
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        try:
            validate_repo_id(self.repo)
            if "/" not in self.repo:
                raise HFValidationError
        except HFValidationError:
            rule = 'Use owner/name, in letters, digits, "-", "_" and ".", with no "--" or ".."'
            raise CamoError(f"{self.repo!r} is not a repository's name. {rule}.") from None

    def push(self, plan: Callable[[Remote], Push], message: str) -> Push:
        """Commits what `plan` makes of the repository's present state. A dry run makes no request at all."""
        if self.dry_run:
            return plan(Remote())
        if not (token := self.token or get_token()):
            raise CamoError("There is no Hub token. Run `hf auth login`, or set HF_TOKEN to a token that may write.")
        api = HfApi(token=token)
        with self._explained():
            try:
                info = api.repo_info(self.repo, repo_type=self.kind)
            except RepositoryNotFoundError:
                info = None
            if info and not info.private and not self.public:
                raise CamoError(f"{self.repo} is public. To publish there for all to see, pass {flag('public')}.")
            remote = self._read(api, info.sha) if info else Remote()
        push = plan(remote)
        with self._explained(), self._existing(api, info.sha if info else None) as commits:
            for operations in _in_commits(push, remote):
                done = api.create_commit(
                    self.repo, operations, commit_message=message, repo_type=self.kind, parent_commit=commits[-1]
                )
                commits.append(done.oid)
        prefix = "" if self.kind == "model" else f"{self.kind}s/"
        private = bool(info.private) if info else not self.public
        return replace(push, url=f"{api.endpoint}/{prefix}{self.repo}", private=private)

    def _read(self, api: HfApi, commit: str | None) -> Remote:
        paths = frozenset(api.list_repo_files(self.repo, repo_type=self.kind, revision=commit))

        def contents(path: str) -> bytes | None:
            if path not in paths:
                return None
            with TemporaryDirectory() as cache:
                file = api.hf_hub_download(self.repo, path, repo_type=self.kind, revision=commit, cache_dir=cache)
                return Path(file).read_bytes()

        return Remote(paths, Card.parse(contents(CARD_FILE), self.repo), contents(MANIFEST_FILE))

    @contextmanager
    def _existing(self, api: HfApi, commit: str | None) -> Iterator[list[str | None]]:
        """Yields the commit to build on, in a list that ours join. A new repository is removed if the push fails."""
        if commit:
            yield [commit]
            return
        # `exist_ok` isn't passed, as it would accept a public repository that appeared in the meantime.
        sdk = "static" if self.kind == "space" else None
        api.create_repo(self.repo, repo_type=self.kind, private=not self.public, space_sdk=sdk)
        commits = [api.repo_info(self.repo, repo_type=self.kind).sha]
        try:
            yield commits
        except BaseException:
            with suppress(Exception):  # The Hub may still be out of reach, and the first error is the one to tell.
                if api.repo_info(self.repo, repo_type=self.kind).sha == commits[-1]:
                    api.delete_repo(self.repo, repo_type=self.kind)
            raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except CamoError:
            raise
        except Exception as error:  # The client and its two transfer libraries share no narrower class.
            raise CamoError(explain(error, self.repo)) from error
