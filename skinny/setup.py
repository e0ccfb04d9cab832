"""Finds the code, which is in the folder above in a checkout, and beside this file in an sdist."""

import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.sdist import sdist

ROOT = Path() if Path("camo_datasets").is_dir() else Path("..")
FOLDERS = {"camo_datasets": "camo_datasets", "camo_datasets.trainers": "trainers", "camo_datasets.push": "push"}


class SdistWithCode(sdist):
    """setuptools would keep the ".." in each path, and so copy the code to a place outside the archive."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        outside = [file for file in files if file.startswith("..")]
        super().make_release_tree(base_dir, [file for file in files if file not in outside])
        for file in outside:
            target = Path(base_dir, Path(file).relative_to(".."))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)


setup(
    package_dir={package: (ROOT / folder).as_posix() for package, folder in FOLDERS.items()},
    packages=sorted({*FOLDERS, *find_packages(ROOT, include=["camo_datasets.*"])}),
    cmdclass={"sdist": SdistWithCode},
)
