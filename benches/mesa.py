#!/usr/bin/env python3
"""Compiles a folder of SPIR-V with kshade and with one of Mesa's compilers, in one run, and prints the ratios.

kshade's time is that of linked.c, a C program linked to the default Linux object. The two compilers take turns, a few
shaders at a time, so that a change in the machine's load reaches both alike.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parent.parent
BUILDS = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WORST_SHOWN = 5
# The shaders that one compiler takes before the other has its turn. Both stages of a tessellation pair are in one turn.
TURN = 8
# Below this many instructions, one more or less makes a large ratio.
SIZEABLE = 50

Command = list[str | Path]
Row = dict[str, str]
Table = dict[Path, Row]


@dataclass(frozen=True)
class Peer:
    target: str
    # What the peer's script needs beside the files.
    flags: list[str]
    # For each column of `kshade stats` that the peer can match: the peer's columns that add up to it, with weights.
    columns: dict[str, dict[str, int]]
    # What the peer's vertex shaders have that a plain vertex stage can omit.
    vertex_extras: int = 0
    # The peer counts the registers that a program is given, which are never fewer than this, and come in steps.
    least_registers: int = 0
    register_step: int = 1


PEERS = {
    "aco": Peer(
        "gfx1010",
        [],
        {
            "cpu_us": {"cpu_us": 1},
            "cold_us": {"cpu_us": 1},
            "instructions": {"instructions": 1},
            "code_bytes": {"code_bytes": 1},
            "waves": {"waves": 1},
            "scratch_bytes": {"scratch": 1},
            "arena_bytes": {"heap_bytes": 1},
        },
        vertex_extras=2,
    ),
    # Turnip runs under emulation, so it has no time. Neither side counts its preamble.
    "turnip": Peer(
        "a630",
        [],
        {
            "instructions": {"instructions": 1, "preamble": -1},
            "code_bytes": {"code_bytes": 1},
            "registers": {"full_regs": 4},
            "scratch_bytes": {"private_bytes": 1},
        },
        register_step=4,
    ),
    "nv50": Peer(
        "nva3",
        [],
        {
            "cpu_us": {"backend_us": 1},
            "cold_us": {"backend_us": 1},
            "instructions": {"instructions": 1},
            "code_bytes": {"code_bytes": 1},
            "registers": {"gprs": 1},
            "scratch_bytes": {"local_bytes": 1},
        },
        least_registers=4,
    ),
}

FIGURES: list[tuple[str, str, Callable[[list[float]], float]]] = [
    ("warm us, total", "cpu_us", sum),
    ("warm us, geometric mean", "cpu_us", geometric_mean),
    # Mesa's time is its warm one here too.
    ("cold us, total", "cold_us", sum),
    ("cold us, geometric mean", "cold_us", geometric_mean),
    ("instructions, total", "instructions", sum),
    ("code bytes, total", "code_bytes", sum),
    ("registers, total", "registers", sum),
    ("waves, total", "waves", sum),
    ("arena or heap bytes, median", "arena_bytes", median),
    ("arena or heap bytes, most", "arena_bytes", max),
]


def every(folder: Path, step: int) -> list[Path]:
    """Every so many of the shaders below a folder. Sorting puts a control shader just before its evaluation shader, as
    ACO needs, and the two are taken together."""
    files = sorted(path for path in folder.resolve().rglob("*.spv") if ".geom" not in path.suffixes)
    chosen = set([path for path in files if ".tese" not in path.suffixes][::step])
    return [path for path in files if path.with_name(path.name.replace(".tese", ".tesc")) in chosen]


def compiled(command: Command, files: list[Path]) -> Table:
    """The rows of those `files` that compile. Status 1 means that some did not."""
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    rows = csv.DictReader(done.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    # A peer may name a file without its folder.
    by_name = {path.name: path for path in files}
    return {by_name.get(it["shader"], Path(it["shader"])): it for it in rows if it.get("status", "ok") == "ok"}


def link_with_object(folder: Path | None, name: str = "linked", sources: Command | None = None) -> Path:
    if not folder:
        folder = BUILDS / "kshade/linux"
        subprocess.run([ROOT / "scripts/build", "linux"], stdout=subprocess.DEVNULL, check=True)
    # The kernel's code model needs addresses that fit in 32 bits.
    flags: Command = ["-O2", "-Wall", "-Wextra", "-Werror", "-no-pie", "-z", "noexecstack", "-I", folder]
    program, sources = BUILDS / f"{name}-bench", sources or [ROOT / f"benches/{name}.c"]
    subprocess.run(
        ["cc", *flags, *sources, ROOT / "benches/thunks.s", folder / "kshade.prelinked", "-o", program], check=True
    )
    return program


def turns(files: list[Path]) -> list[list[Path]]:
    groups: list[list[Path]] = []
    for path in files:
        if (
            not groups
            or path.parent != groups[-1][0].parent
            or len(groups[-1]) >= TURN
            and ".tese" not in path.suffixes
        ):
            groups.append([])
        groups[-1].append(path)
    return groups


def measure(stats: Command, linked: Command, their_command: Command, files: list[Path]) -> tuple[Table, Table]:
    program, *settings = linked
    ours: Table = {}
    theirs: Table = {}
    for turn in turns(files):
        theirs |= compiled(their_command, turn)
        timed = compiled([program, "warm", *settings], turn)
        for path, row in compiled(stats, turn).items():
            if any(timed.get(path, {}).get(column) != row[column] for column in ("instructions", "code_bytes")):
                sys.exit(f"{path}: the object and the command give different code")
            ours[path] = row | timed[path]
    cold = compiled([program, "cold", *settings], list(ours))
    return {path: row | {"cold_us": cold[path]["cpu_us"]} for path, row in ours.items()}, theirs


def report(peer: Peer, ours: Table, theirs: Table) -> None:
    both = [name for name in theirs if name in ours]
    if not both:
        sys.exit("there is no shader that both compile")
    print(f"kshade compiles {len(both)} of the {len(theirs)} shaders that Mesa does: {len(both) / len(theirs):.1%}\n")

    def our(name: Path, column: str) -> float:
        figure = float(ours[name][column])
        if column == "registers":
            return max(ceil(figure / peer.register_step) * peer.register_step, peer.least_registers)
        return figure

    def their(name: Path, column: str) -> float:
        extras = peer.vertex_extras if (column, ours[name]["stage"]) == ("instructions", "vert") else 0
        return sum(weight * float(theirs[name][part]) for part, weight in peer.columns[column].items()) - extras

    print(f"{'':28}{'kshade':>12}{'Mesa':>14}{'ratio':>9}")
    for label, column, summary in FIGURES:
        figure = summary([our(name, column) for name in both])
        line = f"{label:28}{figure:12,.1f}"
        if column in peer.columns:
            other = summary([their(name, column) for name in both])
            line += f"{other:14,.1f}{figure / other:9.3f}"
        print(line)
    only_ours = sum(our(name, "scratch_bytes") > 0 and their(name, "scratch_bytes") == 0 for name in both)
    print(f"\nShaders that need scratch memory where Mesa's do not: {only_ours}")
    if "waves" in peer.columns:
        fewer = sum(our(name, "waves") < their(name, "waves") for name in both)
        print(f"Shaders with fewer waves than Mesa's: {fewer}, or {fewer / len(both):.1%}")

    def ratio(name: Path) -> float:
        return our(name, "instructions") / their(name, "instructions")

    print(f"\nHighest instruction ratios, of shaders with {SIZEABLE} or more:")
    sizeable = [name for name in both if their(name, "instructions") >= SIZEABLE]
    for name in sorted(sizeable, key=ratio, reverse=True)[:WORST_SHOWN]:
        print(f"{ratio(name):6.2f} on {their(name, 'instructions'):5.0f}  {Path(*name.parts[-3:])}")


def report_tessellation(compile_command: Command, timed: Table, theirs: Table) -> None:
    """Mesa links each control shader with its evaluation shader, so kshade does too."""

    def instructions(path: Path, flag: str, neighbour: Path) -> int:
        return int(json.loads(subprocess.check_output([*compile_command, path, flag, neighbour]))["instructions"])

    pairs = list(zip(list(theirs)[::2], list(theirs)[1::2], strict=True))
    ours = sum(instructions(first, "--next", second) + instructions(second, "--prev", first) for first, second in pairs)
    other = sum(int(row["instructions"]) for row in theirs.values())
    print(f"\nInstructions of {len(pairs)} linked tessellation pairs: {ours} against {other}, or {ours / other:.3f}")
    time = sum(float(timed[path]["cpu_us"]) for path in theirs)
    their_time = sum(float(theirs[control]["cpu_us"]) for control, _ in pairs)
    print(f"Their warm us, unlinked: {time:.0f} against {their_time:.0f}, or {time / their_time:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("script", type=Path, help="the script that compiles with that peer and prints a row a shader")
    parser.add_argument("shaders", type=Path, help="a folder to search for *.spv")
    parser.add_argument("--wave", choices=["32", "64"], help="for aco (default 64)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth shader")
    parser.add_argument("--object", type=Path, metavar="FOLDER", help="what an earlier `scripts/build linux` wrote")
    parser.add_argument("--kshade", type=Path, help="the command, which gives all but the time (default: build it)")
    options = parser.parse_args()
    peer, wave = PEERS[options.peer], ["--wave", options.wave] if options.wave else []

    kshade = options.kshade or BUILDS / "debug/kshade"
    if not options.kshade:
        subprocess.run(["cargo", "build", "--quiet", "--locked", "--bin=kshade"], cwd=ROOT, check=True)
    ours, theirs = measure(
        [kshade.resolve(), "stats", "--target", peer.target, *wave],
        [link_with_object(options.object), peer.target, options.wave or "0"],
        [options.script.resolve(), *peer.flags, *wave],
        every(options.shaders, options.every),
    )
    tessellation = {path: row for path, row in theirs.items() if row["stage"] in ("tesc", "tese")}
    report(peer, ours, {path: row for path, row in theirs.items() if path not in tessellation})
    if tessellation and options.peer == "aco":
        command: Command = [kshade.resolve(), "compile", "--emit=json", "--target", peer.target, *wave]
        report_tessellation(command, ours, tessellation)


if __name__ == "__main__":
    main()
