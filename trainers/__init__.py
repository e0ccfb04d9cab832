"""Training: `CamoTrainer` for your own script, and `sweep` for regimes side by side."""

from typing import TYPE_CHECKING

from camo_datasets.errors import import_on_first_use

if TYPE_CHECKING:
    from camo_datasets.models.loading import load_classifier
    from camo_datasets.trainers.config import CamoConfig
    from camo_datasets.trainers.sweeps import sweep
    from camo_datasets.trainers.trainer import CamoTrainer

__all__ = ["CamoConfig", "CamoTrainer", "load_classifier", "sweep"]
__getattr__ = import_on_first_use(
    __name__,
    {
        "CamoConfig": "trainers.config",
        "CamoTrainer": "trainers.trainer",
        "load_classifier": "models.loading",
        "sweep": "trainers.sweeps",
    },
)
