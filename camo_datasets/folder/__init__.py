"""A folder of Parquet files with a dataset card, which stock `datasets` loads."""

from camo_datasets.folder.building import build

__all__ = ["build"]
