"""`camo serve`."""

import ipaddress
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from camo_datasets.cli.flags import resolve_model
from camo_datasets.cli.output import tell
from camo_datasets.data.entry_points import entry_point
from camo_datasets.data.loading import read_texts
from camo_datasets.data.options import DataOptions
from camo_datasets.errors import CamoError, MissingPackageError
from camo_datasets.guard import Guard
from camo_datasets.models.options import INTERNAL_OPTIONS, ModelOptions

KEY_VARIABLE = "CAMO_SERVE_KEY"

_MOST_CONNECTIONS = 1_000
_WARM_UP = "A f1rst txet, so that everything is loaded and the labels are checked."


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


@entry_point(ModelOptions, without=INTERNAL_OPTIONS)
def serve(
    model: str,
    *,
    positive: Sequence[str] = (),
    lang: str | None = None,
    calibrate: str = "",
    text_column: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    **options: Any,
) -> None:
    """Serves until it is interrupted.

    Args:
        model: A saved guard's folder, or any model that `camo audit` takes.
        positive: The model's labels that mean harm.
        lang: The language of the texts.
        calibrate: A file of your own traffic, of which the guard is to hold at most 2%.
        text_column: That file's column of texts, if its name isn't a usual one.
        host: The address to listen on. Any but a loopback one needs a key in the variable CAMO_SERVE_KEY.
        port: The port. With 0, a free one is chosen.
    """
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not _is_loopback(host):
        raise CamoError(f"Others could reach {host!r}, so the server needs a key. Set the variable {KEY_VARIABLE}.")
    if not 0 <= port < 2**16:
        raise CamoError(f"--port must be from 0 to 65535, not {port}.")
    try:
        import uvicorn

        from camo_datasets.cli.server.app import make_app
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"This needs {error.name}. Add the extra, as in pip install 'PATH[serve]'.") from None
    # oneDNN keeps something for each shape of batch, which fragments the heap, so that a server would keep growing.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
    guard = Guard(resolve_model(model), positive, lang=lang, **options)
    guard(_WARM_UP)
    guard.restorer(_WARM_UP)
    if calibrate:
        guard.calibrate(read_texts(calibrate, DataOptions(text_column=text_column)))
    # Bound here, so that a port in use is an ordinary error, and a free one can be named.
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer would wait 40 ms.
        address = f"[{host}]" if ":" in host else host
        tell(f"Serving on http://{address}:{listener.getsockname()[1]}")
        app = make_app(guard, key, host)
        config = uvicorn.Config(app, log_level="warning", access_log=False, limit_concurrency=_MOST_CONNECTIONS)
        uvicorn.Server(config).run([listener])
