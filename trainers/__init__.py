"""Training: `CamoTrainer` for your own script, and `sweep` for regimes side by side."""

from camo_datasets.errors import needs_full_install

with needs_full_install():
    from camo_datasets.models.loading import load_classifier
    from camo_datasets.trainers.config import CamoConfig
    from camo_datasets.trainers.sweeps import sweep
    from camo_datasets.trainers.trainer import CamoTrainer

__all__ = ["CamoConfig", "CamoTrainer", "load_classifier", "sweep"]
