"""A loopback stand-in for the parts of the Hub that the real client uses to push and to read back."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from huggingface_hub import RepoCard

WRITE_TOKEN, READ_TOKEN = "hf_" + "w" * 34, "hf_" + "r" * 34
LARGE = (".parquet", ".safetensors", ".png")

_REPO = r"(?P<name>[^/]+/[^/]+?)"
_API, _SITE = rf"/api/(?P<kind>model|dataset|space)s/{_REPO}", rf"/(?:(?P<kind>dataset|space)s/)?{_REPO}"
_ROUTES = {
    "create": "POST /api/repos/create",
    "delete": "DELETE /api/repos/delete",
    "validate": "POST /api/validate-yaml",
    "put": r"PUT /lfs/(?P<oid>\w+)",
    "info": rf"GET {_API}(?:/revision/(?P<revision>[^/]+))?",
    "tree": rf"GET {_API}/tree/(?P<revision>[^/]+)/?(?P<path>.*)",
    "paths": rf"POST {_API}/paths-info/(?P<revision>[^/]+)",
    "preupload": rf"POST {_API}/preupload/main",
    "commit": rf"POST {_API}/commit/main",
    "batch": rf"POST {_SITE}\.git/info/lfs/objects/batch",
    "resolve": rf"(?:GET|HEAD) {_SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)",
}
_WRITES = ("create", "delete", "preupload", "commit", "batch")


def loopback_only(getaddrinfo):
    """Wraps the look-up that precedes every connection. Any other host ends the test, past all `except Exception`."""

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            raise SystemExit(f"Something tried to reach {host} instead of the stand-in.")
        return getaddrinfo(host, *args, **kwargs)

    return guarded


class Refusal(Exception):
    """Its arguments are the status and the Hub's error code."""


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)  # By id and in order: all files after that commit.

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()] = files


def _oid(path, contents):
    if path.endswith(LARGE):
        return hashlib.sha256(contents).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(contents) + contents).hexdigest()


def _entries(files):
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents} - {"."}
    return [
        *({"type": "directory", "path": path, "oid": "0" * 40} for path in folders),
        *({"type": "file", "path": path, "size": len(data), "oid": _oid(path, data)} for path, data in files.items()),
    ]


class Hub(ThreadingHTTPServer):
    """`faults` maps a route to a status, to (status, reason, headers), to "cut", or to a function to call first."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.faults, self.requests = {}, {}, {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, kind, name, files=(), private=True):
        repo = self.repos[kind, name] = Repo(private)
        repo.commit({".gitattributes": b"", **dict(files)})
        return repo


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def answer(self):
        url, hub = urlsplit(self.path), self.server
        self.query, self.body = parse_qs(url.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        matches = ((name, re.fullmatch(form, f"{self.command} {unquote(url.path)}")) for name, form in _ROUTES.items())
        route, match = next((found for found in matches if found[1]), (None, None))
        hub.requests.append(route)
        fault = hub.faults.get(route)
        try:
            if fault == "cut":
                return
            if callable(fault):
                fault()
            if isinstance(fault, tuple):
                status, reason, headers = fault
                return self.send(status, json.dumps({"error": reason}).encode(), headers)
            if not route or isinstance(fault, int):
                raise Refusal(fault or 404, "")
            if route in _WRITES and self.token != WRITE_TOKEN:
                raise Refusal(403 if self.token == READ_TOKEN else 401, "")
            reply = getattr(self, route)(**self.locate(**match.groupdict()))
        except Refusal as refusal:
            return self.send(refusal.args[0], b'{"error": "Refused"}', {"X-Error-Code": refusal.args[1]})
        if reply is not None and fault != "cut the answer":
            self.send(200, json.dumps(reply).encode(), {"Content-Type": "application/json"})

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def locate(self, kind=None, name=None, revision=None, **others):
        if name:
            self.name, self.repo = name, self.server.repos.get((kind or "model", name))
            if not self.repo or (self.repo.private and self.token not in (WRITE_TOKEN, READ_TOKEN)):
                raise Refusal(404, "RepoNotFound")
            self.sha = self.repo.head if revision in (None, "main") else revision
            if self.sha not in self.repo.commits:
                raise Refusal(404, "RevisionNotFound")
            self.files = self.repo.commits[self.sha]
        return others

    def named(self):
        request = json.loads(self.body)
        return (request.get("type", "model"), f"{request['organization']}/{request['name']}"), request

    def create(self):
        key, request = self.named()
        if key in self.server.repos:
            raise Refusal(409, "")
        self.server.add(*key, private=request.get("visibility") == "private")  # The Hub's default is public.
        return {"url": f"{self.server.url}/{'' if key[0] == 'model' else key[0] + 's/'}{key[1]}"}

    def delete(self):
        del self.server.repos[self.named()[0]]
        return {}

    def validate(self):
        RepoCard(json.loads(self.body)["content"])
        return {}

    def info(self):
        siblings = [{"rfilename": path} for path in self.files]
        return {"id": self.name, "sha": self.sha, "private": self.repo.private, "siblings": siblings}

    def tree(self, path):
        folder = PurePosixPath(path)
        recursive = self.query.get("recursive", [""])[0].lower() in ("true", "1")
        found = [
            entry
            for entry in _entries(self.files)
            if folder in PurePosixPath(entry["path"]).parents[: None if recursive else 1]
        ]
        if not found:
            raise Refusal(404, "EntryNotFound")
        return found

    def paths(self):
        return [entry for entry in _entries(self.files) if entry["path"] in parse_qs(self.body.decode())["paths"]]

    def preupload(self):
        return {
            "files": [
                {"path": path, "uploadMode": "lfs" if path.endswith(LARGE) else "regular", "shouldIgnore": False}
                | ({"oid": _oid(path, self.files[path])} if path in self.files else {})
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def batch(self):
        objects = json.loads(self.body)["objects"]
        for blob in objects:
            if blob["oid"] not in self.server.blobs:
                blob["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{blob['oid']}"}}
        return {"objects": objects}

    def put(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "")
        self.server.blobs[oid] = self.body
        return {}

    def commit(self):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "header" and value.get("parentCommit", self.sha) != self.sha:
                raise Refusal(412, "")
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif key == "deletedFile" and files.pop(value["path"], None) is None:
                raise Refusal(404, "EntryNotFound")
        self.repo.commit(files)
        return {"commitOid": self.repo.head, "commitUrl": f"{self.server.url}/{self.name}/commit/{self.repo.head}"}

    def resolve(self, path):
        if path not in self.files:
            raise Refusal(404, "EntryNotFound")
        contents = self.files[path]
        headers = {"ETag": f'"{_oid(path, contents)}"', "X-Repo-Commit": self.sha, "Accept-Ranges": "bytes"}
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, stop = int(part[1]), min(int(part[2] or len(contents)) + 1, len(contents))
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(contents)}"
            return self.send(206, contents[start:stop], headers)
        self.send(200, contents, headers)
