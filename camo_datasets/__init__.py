"""Measure what a text classifier loses to word camouflage, and harden it.

Importing the package makes `load_dataset("camo", config)` work.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from camo_datasets.data.registration import register
from camo_datasets.engine import Camouflager, map_spans
from camo_datasets.errors import CamoError, needs_full_install
from camo_datasets.restore import Restorer
from camo_datasets.version import VERSION

if TYPE_CHECKING:
    from camo_datasets.data.export.build import build
    from camo_datasets.data.transform import DynamicCamouflage
    from camo_datasets.evaluation.audit import audit

__all__ = ["METRIC_PATH", "CamoError", "Camouflager", "DynamicCamouflage", "Restorer", "audit", "build", "map_spans"]
__version__ = VERSION

METRIC_PATH = str(Path(__file__).with_name("metric") / "camouflage_robustness.py")

_IMPORTED_ON_FIRST_USE = {
    "audit": "evaluation.audit",
    "build": "data.export.build",
    "DynamicCamouflage": "data.transform",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_full_install():
        return getattr(import_module(f"{__name__}.{_IMPORTED_ON_FIRST_USE[name]}"), name)


register()
