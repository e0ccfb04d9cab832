"""Training: `CamoTrainer` for your own script, and `sweep` for regimes side by side."""

from camo_datasets.models import load_classifier
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.sweeping import sweep
from camo_datasets.trainers.trainer import CamoTrainer

__all__ = ["CamoConfig", "CamoTrainer", "load_classifier", "sweep"]
