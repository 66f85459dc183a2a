#!/usr/bin/env python3
"""Compiles a folder of SPIR-V with kshade and with Mesa's RADV and ACO, in one run, and prints the ratios.

The two take turns, a folder of shaders at a time, so that a change in the machine's load reaches both alike.
"""

import argparse
import csv
import subprocess
import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
WORST_SHOWN = 5

Table = dict[str, dict[str, str]]


def table(*command: str | Path) -> Table:
    """Both compilers print TSV, and end with status 1 if they refused some shader."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return {row["shader"]: row for row in csv.DictReader(done.stdout.splitlines(), delimiter="\t")}


def measure(peer: Path, shaders: Path, wave: str, step: int) -> tuple[Table, Table]:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--bin=kshade"], cwd=ROOT, check=True)
    ours: Table = {}
    theirs: Table = {}
    # Sorting puts each control shader just before its evaluation shader, as the peer needs.
    folders = [list(files) for _, files in groupby(sorted(shaders.rglob("*.spv")), lambda path: path.parent)]
    for files in folders[::step]:
        theirs |= table(peer, "--wave", wave, *files, "--root", "/")
        ours |= table(ROOT / "target/release/kshade", "stats", "--target=gfx1010", "--wave", wave, *files)
    return {name.lstrip("/"): row for name, row in ours.items()}, theirs


def report(ours: Table, theirs: Table) -> None:
    both = [name for name in theirs if ours[name]["status"] == "ok"]
    print(f"kshade compiles {len(both)} of the {len(theirs)} shaders that ACO does: {len(both) / len(theirs):.1%}\n")

    def compare(label: str, summary: Callable[[list[float]], float], our_column: str, their_column: str) -> None:
        # The peer charges a tessellation pair's time and memory to its control shader.
        our, their = (
            summary([float(rows[name][column] or 0) for name in both])
            for rows, column in ((ours, our_column), (theirs, their_column))
        )
        print(f"{label:28}{our:12,.1f}{their:14,.1f}{our / their:9.3f}")

    print(f"{'':28}{'kshade':>12}{'ACO':>14}{'ratio':>9}")
    compare("CPU time, total us", sum, "cpu_us", "cpu_us")
    compare("CPU time, median us", median, "cpu_us", "cpu_us")
    compare("instructions, total", sum, "instructions", "instructions")
    compare("code bytes, total", sum, "code_bytes", "code_bytes")
    compare("waves a SIMD, total", sum, "waves", "waves")
    compare("arena or heap bytes, median", median, "arena_bytes", "heap_bytes")
    compare("arena or heap bytes, most", max, "arena_bytes", "heap_bytes")

    def excess(name: str) -> int:
        return int(ours[name]["instructions"]) - int(theirs[name]["instructions"])

    print("\nMost instructions beyond ACO's:")
    for name in sorted(both, key=excess, reverse=True)[:WORST_SHOWN]:
        print(f"{excess(name):+6} on {theirs[name]['instructions']:>5}  {Path(*Path(name).parts[-3:])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the script that compiles with ACO and prints a TSV row a shader")
    parser.add_argument("shaders", type=Path, help="a folder to search for *.spv")
    parser.add_argument("--wave", choices=["32", "64"], default="64")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth folder")
    options = parser.parse_args()
    report(*measure(options.peer.resolve(), options.shaders.resolve(), options.wave, options.every))


if __name__ == "__main__":
    main()
