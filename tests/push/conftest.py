import shutil
import socket
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hub_stand_in import WRITE_TOKEN, Hub, loopback_only
from huggingface_hub import constants
from huggingface_hub.utils import _http, disable_progress_bars

from camo_datasets import build


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Points the client at a stand-in, in this process and in any that it starts."""
    with Hub() as server, disable_progress_bars():
        settings = {"HF_ENDPOINT": server.url, "HF_TOKEN": WRITE_TOKEN, "HF_HOME": str(tmp_path / "home")}
        settings |= {"HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_OFFLINE": "0"}
        settings |= {"PYTHONPATH": str(Path(__file__).parent), "NO_PROXY": "*", "no_proxy": "*"}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        # The client has read its settings at import, and has made the address for downloads from them.
        downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only(socket.getaddrinfo))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None}))
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build("demo", folder, configs=["original", "l3-v2-p50"])
    return folder


@pytest.fixture
def saved(sweep_run, tmp_path):
    """The robust model outside its run."""
    return shutil.copytree(sweep_run / "robust" / "model", tmp_path / "saved")
