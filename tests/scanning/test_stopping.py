"""A scan that is stopped or fails leaves no process and no message behind, and can be repeated."""

import errno
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from camo_datasets import scan
from camo_datasets.scanning import Summary

# It gives the test its cue from the first batch, by when the worker has started.
WAITING_MODEL = """
import time

def score(texts):
    print("scanning", flush=True)
    time.sleep(600)
"""
PATIENCE_SECONDS = 60


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="It needs signals.")
@pytest.mark.parametrize(("how", "code"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_scan_leaves_no_worker_and_no_copy_of_its_input(how, code, tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING_MODEL)
    (tmp_path / "log.txt").write_text("you 1d10t\n")
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "camo_datasets", "scan", "--model=waiting:score", "--num-proc=2", "--out=run"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with (
        (tmp_path / "log.txt").open() as piped,
        subprocess.Popen(command, stdin=piped, stdout=subprocess.PIPE, cwd=tmp_path, env=environment) as camo,
    ):
        assert camo.stdout.readline() == b"scanning\n"
        workers = psutil.Process(camo.pid).children(recursive=True)
        camo.send_signal(getattr(signal, how))
        assert camo.wait(PATIENCE_SECONDS) == code
    deadline = time.monotonic() + PATIENCE_SECONDS
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert workers and not any(map(is_running, workers))
    assert not any(temporary.iterdir())
    assert how == "SIGKILL" or not list((tmp_path / "run").rglob("*.parquet*"))
    assert scan(["hello"], out=tmp_path / "run").messages == 1
    assert not (tmp_path / "run" / ".draft").exists()


def test_after_a_full_disk_the_same_scan_can_be_repeated(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Summary, "save", fail)
        scan(["you 1d10t"], out=tmp_path)
    assert not list(tmp_path.rglob("[!.]*"))
    assert scan(["you 1d10t"], out=tmp_path).suspicious == 1
