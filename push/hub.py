"""The one way to the Hub: a check of who will see the repository, then a single commit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from camo_datasets.corpora import flag
from camo_datasets.errors import CamoError
from camo_datasets.folder.cards import CARD_FILE, Card
from camo_datasets.folder.manifest import MANIFEST_FILE

_CAUSES = {
    401: "The Hub refused the token. Run `hf auth login`, or set HF_TOKEN to a token that may write",
    403: "The token has no permission to write to {repo}. Check the owner's name and the token's scope",
    409: "{repo} exists, but the token has no permission to read it, or it was created just now",
    412: "Someone else changed {repo} during the push",
    429: "The Hub is limiting the rate of your requests. Wait a while",
}


@dataclass(frozen=True)
class Push:
    """What a push sent, or what a dry run would send."""

    files: Mapping[str, Path | bytes]  # By path in the repository.
    notes: Sequence[str] = ()  # What those files hold.
    deleted: Sequence[str] = ()
    url: str | None = None  # None after a dry run, and so is `private`.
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


@dataclass(frozen=True)
class Repository:
    repo: str
    kind: Literal["dataset", "model", "space"]
    public: bool
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        try:
            validate_repo_id(self.repo)
            if "/" not in self.repo:
                raise HFValidationError
        except HFValidationError:
            rule = 'Use owner/name, in letters, digits, "-", "_" and ".", with no "--" or ".."'
            raise CamoError(f"{self.repo!r} is not a repository's name. {rule}.") from None

    def push(self, plan: Callable[[Remote], Push], message: str, *, dry_run: bool) -> Push:
        """Commits what `plan` makes of the repository's present state. A dry run makes no request at all."""
        if dry_run:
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
        operations: list[CommitOperation] = [
            *(CommitOperationAdd(path, file) for path, file in push.files.items()),
            *map(CommitOperationDelete, push.deleted),
        ]
        with self._explained(), self._existing(api, info.sha if info else None) as parent:
            api.create_commit(self.repo, operations, commit_message=message, repo_type=self.kind, parent_commit=parent)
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
    def _existing(self, api: HfApi, commit: str | None) -> Iterator[str | None]:
        """The commit to build on. A repository that is made here is removed again if nothing gets into it."""
        if commit:
            yield commit
            return
        # Not `exist_ok`, which would accept a public repository that appeared in the meantime.
        sdk = "static" if self.kind == "space" else None
        api.create_repo(self.repo, repo_type=self.kind, private=not self.public, space_sdk=sdk)
        first = api.repo_info(self.repo, repo_type=self.kind).sha
        try:
            yield first
        except BaseException:
            with suppress(Exception):  # The Hub may still be out of reach, and the first error is the one to tell.
                if api.repo_info(self.repo, repo_type=self.kind).sha == first:
                    api.delete_repo(self.repo, repo_type=self.kind)
            raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except CamoError:
            raise
        except Exception as error:  # The client and its two transfer libraries share no narrower class.
            causes: list[BaseException] = [error]
            while causes[-1].__cause__:
                causes.append(causes[-1].__cause__)
            status = max(getattr(getattr(cause, "response", None), "status_code", 0) for cause in causes)
            detail = " ".join(str(causes[0 if status else -1]).split()) or type(error).__name__
            if 400 <= status < 500:
                cause = _CAUSES[status].format(repo=self.repo) if status in _CAUSES else f"The Hub refused: {detail}"
                outcome = "Nothing was changed"
            else:  # The commit may have arrived, with only the answer lost.
                cause = f"The connection to the Hub was lost, or the Hub failed ({detail})"
                outcome = f"{self.repo} has either none of this push or all of it"
            raise CamoError(f"{cause}. {outcome}, and pushing again is safe.") from error
