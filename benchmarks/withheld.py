"""Trains `robust` and its restorer with no generator's alphabet: python -m benchmarks.withheld DIR"""

import sys
from collections.abc import Mapping
from typing import ClassVar

from benchmarks.hardening import train
from camo_datasets import Restorer
from camo_datasets.trainers import CamoConfig
from camo_datasets.trainers.sweeps import DEFAULT_MODEL


class WithoutAlphabets(CamoConfig):
    DISGUISE_LEVELS = ("typos", "wild")
    RAW_LEVELS: ClassVar[Mapping[str, float]] = {"typos": 0.5, "wild": 0.5}


if __name__ == "__main__":
    train(DEFAULT_MODEL, sys.argv[1], restorer=Restorer(alphabets=False), config=WithoutAlphabets, regime="robust")
