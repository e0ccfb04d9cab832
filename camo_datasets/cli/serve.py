"""`camo serve`."""

import ipaddress
import os
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from camo_datasets.checks import check_positive
from camo_datasets.cli.output import Messages, tell
from camo_datasets.cli.stopping import cleaning_up_on_sigterm
from camo_datasets.cli.traffic import NOT_FOR_TRAFFIC, read_traffic
from camo_datasets.data.options import DataOptions
from camo_datasets.entry_points import entry_point, take_options
from camo_datasets.errors import CamoError, MissingPackageError
from camo_datasets.guard import is_guard_folder
from camo_datasets.models.options import INTERNAL_OPTIONS, ModelOptions
from camo_datasets.server.recipe import Recipe
from camo_datasets.server.supervisor import Supervisor

KEY_VARIABLE = "CAMO_SERVE_KEY"

_MOST_CONNECTIONS = 1_000
_SECONDS_TO_FINISH = 5  # The requests that have arrived get this long after SIGTERM.


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _absolute(source: str) -> str:
    """A file that is missing at a reload must not be taken for a Hub id. Links are kept, as a deploy may swap one."""
    path = Path(source).expanduser()
    return str(path.absolute()) if os.path.exists(path) else source  # noqa: PTH110  # A URL may be too long for a path.


def _listen(host: str, port: int) -> socket.socket:
    """Binding the port ourselves makes one that is in use an ordinary error, and lets us name a free one."""
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Without this, each answer would wait 40 ms.
    return listener


@entry_point(ModelOptions, DataOptions, without=(*INTERNAL_OPTIONS, *NOT_FOR_TRAFFIC))
def serve(
    guard: str = "",
    *,
    positive: Sequence[str] = (),
    lang: Sequence[str] = (),
    calibrate: str = "",
    model: Sequence[str] = (),
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 2,
    timeout: float = 30,
    **options: Any,
) -> None:
    """Serves until it is interrupted.

    Args:
        guard: A saved guard's folder, or any model that `camo audit` takes.
        positive: The model's labels that mean harm.
        lang: The languages of the texts.
        calibrate: A file of your own traffic, of which the guard is to hold at most 2%.
        model: The module:name of each function in a saved guard, if it isn't under the current directory.
        host: The address to listen on. Any but a loopback one needs a key in the variable CAMO_SERVE_KEY.
        port: The port. With 0, a free one is chosen.
        workers: The processes that decide, each with its own copy of the guard. One is kept for short requests.
        timeout: The seconds after which a request gets status 504.
    """
    if not guard and len(lang) > 1:  # In `camo serve --lang es MODEL`, the flag has taken the model too.
        *lang, guard = lang
    if not guard:
        raise CamoError("Name the guard or the model, as in camo serve my-guard.")
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not _is_loopback(host):
        raise CamoError(f"Others could reach {host!r}, so the server needs a key. Set the variable {KEY_VARIABLE}.")
    if not 0 <= port < 2**16:
        raise CamoError(f"--port must be from 0 to 65535, not {port}.")
    check_positive(workers=workers, timeout=timeout)
    try:
        import uvicorn

        from camo_datasets.server.app import make_app
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"This needs {error.name}. Add the extra, as in pip install 'PATH[serve]'.") from None
    data_options, options = take_options(DataOptions, options)
    traffic = read_traffic(calibrate, data_options) if calibrate else []
    recipe = Recipe(_absolute(guard), is_guard_folder(guard), positive, lang, model, options, workers, traffic)
    supervisor = Supervisor(recipe, Messages)
    with cleaning_up_on_sigterm(), _listen(host, port) as listener, closing(supervisor):
        supervisor.start()
        address = f"[{host}]" if ":" in host else host
        tell(f"Serving on http://{address}:{listener.getsockname()[1]}")
        config = uvicorn.Config(
            make_app(supervisor, key, host, timeout),
            log_level="warning",
            access_log=False,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        uvicorn.Server(config).run([listener])
