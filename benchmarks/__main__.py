"""Every speed figure, ours beside the peer's in the same run: python -m benchmarks [PART ...]"""

import argparse
import pkgutil

PARTS = {
    "engine": "camouflaging",
    "startup": "camouflaging",
    "training": "modelling",
    "dynamic": "modelling",
    "interfaces": "interfaces",
    "guard": "guarding",
    "server": "serving",
    "reloads": "serving",
    "scale": "scale",
    "scan": "scale",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parts = parser.parse_args().parts or PARTS
    print("| work | ours | beside | ratio |\n|---|---|---|---|")
    for part in parts:
        pkgutil.resolve_name(f"benchmarks.{PARTS[part]}:{part}")()
