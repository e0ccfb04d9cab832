"""Measure what a text classifier loses to word camouflage, and harden it.

Importing the package makes `load_dataset("camo", config)` work.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from camo_datasets.data.registration import register
from camo_datasets.errors import CamoError, import_on_first_use
from camo_datasets.version import VERSION

if TYPE_CHECKING:
    from camo_datasets.data.export.build import build
    from camo_datasets.data.reader.spellings import read_spellings
    from camo_datasets.data.transform import DynamicCamouflage
    from camo_datasets.engine import Camouflager, map_spans
    from camo_datasets.evaluation.audit import audit
    from camo_datasets.guard import Guard
    from camo_datasets.restore import Restorer
    from camo_datasets.scanning.scan import scan

__all__ = [
    "METRIC_PATH",
    "CamoError",
    "Camouflager",
    "DynamicCamouflage",
    "Guard",
    "Restorer",
    "audit",
    "build",
    "map_spans",
    "read_spellings",
    "scan",
]
__version__ = VERSION

METRIC_PATH = str(Path(__file__).with_name("metric") / "camouflage_robustness.py")

__getattr__ = import_on_first_use(
    __name__,
    {
        "audit": "evaluation.audit",
        "build": "data.export.build",
        "DynamicCamouflage": "data.transform",
        "Camouflager": "engine",
        "map_spans": "engine",
        "Restorer": "restore",
        "read_spellings": "data.reader.spellings",
        "Guard": "guard",
        "scan": "scanning.scan",
    },
)

register()
