"""The full and the skinny distribution hold the same code, and the skinny one needs no heavy package."""

import shutil
import subprocess
import sys
import zipfile
from configparser import ConfigParser
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from camo_datasets.version import VERSION

ROOT = Path(__file__).parent.parent

# `.ci/run` also installs the skinny distribution for real.
WITHOUT_HEAVY_PACKAGES = """
import sys
heavy = "torch transformers datasets pandas pyarrow accelerate sklearn scipy augly filelock huggingface_hub rich jinja2"
sys.modules.update(dict.fromkeys(heavy.split()))
del sys.modules["datasets"]

class NoDatasets:
    def find_spec(name, *args):
        if name == "datasets":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoDatasets)
"""


def setup_of(folder):
    parser = ConfigParser()
    parser.read(folder / "setup.cfg")
    return parser


def skinny(script, *arguments):
    command = [sys.executable, "-c", WITHOUT_HEAVY_PACKAGES + script, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def camo(*arguments):
    return skinny("from camo_datasets.cli import main; sys.exit(main())", *arguments)


def test_the_full_distribution_lists_every_package():
    full, small = setup_of(ROOT), setup_of(ROOT / "skinny")
    folders = {
        file.parent.relative_to(ROOT)
        for top in ("camo_datasets", "trainers", "push")
        for file in (ROOT / top).rglob("*.py")
    }
    packages = {".".join(("camo_datasets", *folder.parts[folder.parts[0] == "camo_datasets" :])) for folder in folders}
    assert set(full["options"]["packages"].split()) == packages
    assert set(small["options"]["install_requires"].split()) < set(full["options"]["install_requires"].split())
    serving = [set(one["options.extras_require"]["serve"].split()) for one in (full, small)]
    assert serving[0] <= serving[1] <= serving[0].union(full["options"]["install_requires"].split())
    assert dict(small["options.package_data"]) == dict(full["options.package_data"])


def test_only_the_tested_versions_of_python_are_admitted():
    for folder in (ROOT, ROOT / "skinny"):
        admitted = SpecifierSet(setup_of(folder)["options"]["python_requires"])
        assert list(admitted.filter(f"3.{minor}" for minor in range(9, 17))) == ["3.11", "3.12", "3.13"]


@pytest.mark.slow
def test_the_skinny_sdist_builds_a_wheel_with_all_the_code_under_the_full_packages_name(tmp_path):
    leftovers = shutil.ignore_patterns("__pycache__", "build", "*.egg-info")
    for name in ("camo_datasets", "trainers", "push", "skinny"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=leftovers)
    package = tmp_path / "camo_datasets"
    expected = {file.relative_to(tmp_path).as_posix() for file in package.rglob("*") if file.is_file()}
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", tmp_path / "skinny"]
    subprocess.run(command, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert wheel.name.startswith(f"camo_datasets-{VERSION}+skinny-")
    with zipfile.ZipFile(wheel) as contents:
        assert {name for name in contents.namelist() if name.startswith("camo_datasets/")} == expected
    assert not (tmp_path / "skinny" / "camo_datasets").exists()


@pytest.mark.slow
def test_camouflaging_and_restoring_need_nothing_heavy(tmp_path):
    (tmp_path / "posts.csv").write_text(
        "text\n" + "".join(f"the zorblaxian {word}\n" for word in ("war", "king", "moon"))
    )
    assert camo("restore", "z0rbl4x1an 1d10t", "--learn", tmp_path / "posts.csv").stdout == "zorblaxian idiot\n"
    assert camo("text", "what a pathetic excuse", "--level=l2-v1", "--seed=4").stdout == "what a рâťhe+ic ex,©ūse\n"


@pytest.mark.slow
def test_the_guard_and_its_server_need_nothing_heavy(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\n")
    script = """
import camo_datasets.cli.serve, camo_datasets.server.app
from camo_datasets import Guard
Guard(sys.argv[1] + "/terms.txt").calibrate(["hello"]).save(sys.argv[1])
print(Guard.load(sys.argv[1])("1d10t").flagged, Guard(lambda texts: [t == "idiot" for t in texts])("1d10t").flagged)
"""
    done = skinny(script, tmp_path)
    assert done.stdout == "True True\n", done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "audit m --data=demo",
        "sweep demo",
        "scan demo",
        "report run",
        "build demo --out=x",
        "push metric a/b",
        "text hi --level=augly",
    ],
)
def test_any_other_command_says_what_to_install(command):
    done = camo(*command.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "Install the full camo-datasets" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        " import audit",
        " import build",
        " import scan",
        ".trainers import sweep",
        ".push import Push",
        ".results import Run",
        ".evaluation import compare",
    ],
)
def test_any_other_import_says_what_to_install(line):
    assert "Install the full camo-datasets" in skinny(f"from camo_datasets{line}").stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "unused"),
    [("--help", "engine restore models numpy"), ("text hi", "restore numpy"), ("restore hi", "guard models.adapter")],
)
def test_a_quick_command_imports_only_what_it_uses(command, unused):
    script = "import atexit; atexit.register(lambda: print(*sys.modules)); from camo_datasets.cli import main; main()"
    printed = skinny(script, *command.split()).stdout
    loaded = {name.removeprefix("camo_datasets.") for name in printed.splitlines()[-1].split()}
    assert "cli" in loaded and loaded.isdisjoint(unused.split())
