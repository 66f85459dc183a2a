#!/usr/bin/env python3
"""Times reflection, a cache hit, a link and a launch's stream on a folder of SPIR-V, beside the compile of the same shaders.

The calls are made by calls.c, a C program linked to the default Linux object.
"""

import argparse
import csv
import subprocess
from pathlib import Path
from statistics import median, quantiles

from mesa import link_with_object

CALLS = ("compile", "reflect", "cache hit", "link", "dispatch", "draw")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", type=Path)
    parser.add_argument(
        "--object", type=Path, metavar="FOLDER", help="what `scripts/build linux` made, to save a build"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth folder")
    options = parser.parse_args()
    program = link_with_object(options.object, "calls")
    folders = sorted({path.parent for path in options.shaders.rglob("*.spv")})[:: options.every]
    files = [path for folder in folders for path in sorted(folder.glob("*.spv"))]
    print("target\tcall\tshaders\tmedian_us\tninth_decile_us\tof_a_compile")
    for target in ("gfx1010", "a630", "nva3"):
        printed = subprocess.check_output([program, target, *files], text=True)
        rows = list(csv.DictReader(printed.splitlines(), delimiter="\t"))
        times = {call: [float(row["cpu_us"]) for row in rows if row["call"] == call] for call in CALLS}
        for call, each in times.items():
            if len(each) > 1:
                middle, share = median(each), median(each) / median(times["compile"])
                print(f"{target}\t{call}\t{len(each)}\t{middle:.2f}\t{quantiles(each, n=10)[-1]:.2f}\t{share:.3f}")


if __name__ == "__main__":
    main()
