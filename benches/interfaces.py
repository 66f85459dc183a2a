#!/usr/bin/env python3
"""Times kshade against itself: each family, front end and build, and the command, over the time of SPIR-V on gfx1010.

Each pair takes turns in one run, warm, through linked.c. mesa.py gives the ratio of that common time to Mesa's.
"""

import argparse
import base64
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from mesa import BUILDS, ROOT, compiled, every, link_with_object

Timer = Callable[[list[Path]], dict[Path, float]]
Pairs = list[tuple[Path, Path]]

# The shaders that one side compiles before the other has its turn.
TURN = 50
COMMAND_RUNS = 5


def linked(program: Path, target: str = "gfx1010") -> Timer:
    command: list[str | Path] = [program, "warm", target, "0"]
    return lambda files: {path: float(row["cpu_us"]) for path, row in compiled(command, files).items()}


def from_process_start(kshade: Path) -> Timer:
    def once(path: Path) -> float | None:
        command: list[str | Path] = [kshade, "compile", path, "--target=gfx1010", "--emit=bin"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        return None if status else (usage.ru_utime + usage.ru_stime) * 1e6

    def fastest(files: list[Path]) -> dict[Path, float]:
        times = {path: [time for _ in range(COMMAND_RUNS) if (time := once(path))] for path in files}
        return {path: min(each) for path, each in times.items() if each}

    return fastest


def compare(name: str, timer: Timer, base: Timer, pairs: Pairs) -> None:
    times: list[tuple[float, float]] = []
    for turn in (pairs[start : start + TURN] for start in range(0, len(pairs), TURN)):
        own, other = timer([it for it, _ in turn]), base([it for _, it in turn])
        times += [(own[first], other[second]) for first, second in turn if first in own and second in other]
    total, base_total = (sum(side) for side in zip(*times, strict=True))
    mean = geometric_mean(time / base_time for time, base_time in times)
    print(f"{name}\t{len(times)}\t{total / 1000:.2f}\t{total / base_total:.2f}\t{mean:.2f}", flush=True)


def tgsi_pairs(case_files: list[Path], step: int, folder: Path) -> Pairs:
    """The cases that have one name in both languages."""
    cases = [json.loads(line) for file in case_files for line in file.read_text().splitlines() if line.strip()]
    modules = {case["name"]: case["spirv"] for case in cases if "spirv" in case}
    pairs = []
    for number, case in list(enumerate(it for it in cases if "tgsi" in it and it["name"] in modules))[::step]:
        text, module = folder / f"{number}.tgsi", folder / f"{number}.spv"
        text.write_text(case["tgsi"])
        module.write_bytes(base64.b64decode(modules[case["name"]]))
        pairs.append((text, module))
    return pairs


def builder_pairs(object_folder: Path | None, folder: Path) -> Pairs:
    """Each shader in twins/ names the call of examples/c/record.c that builds the same."""
    sources: list[str | Path] = [ROOT / f"examples/c/{name}.c" for name in ("record", "shaders")]
    recorder, pairs = link_with_object(object_folder, "record", sources), []
    for twin in sorted((ROOT / "benches/twins").iterdir()):
        record, module = folder / f"{twin.name}.ksb", folder / f"{twin.name}.spv"
        record.write_bytes(
            subprocess.check_output([recorder, *re.findall(r"`record (.*)`", twin.read_text())[0].split()])
        )
        subprocess.run(["glslangValidator", "-V", "--quiet", twin, "-o", module], check=True)
        pairs.append((record, module))
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", type=Path, nargs="+", help="folders to search for *.spv, each with its own rows")
    parser.add_argument("--cases", type=Path, nargs="+", default=[], help="files of cases, in TGSI and in SPIR-V")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth shader")
    parser.add_argument("--object", type=Path, metavar="FOLDER", help="what an earlier `scripts/build linux` wrote")
    parser.add_argument("--small", type=Path, metavar="FOLDER", help="the same with `--optimize size`, to add its rows")
    parser.add_argument("--kshade", type=Path, metavar="COMMAND", help="a release build, to add its rows")
    options = parser.parse_args()
    program = link_with_object(options.object)
    base, others = linked(program), {target: linked(program, target) for target in ("a630", "nva3")}
    if options.small:
        others["built for size"] = linked(link_with_object(options.small, "small", [ROOT / "benches/linked.c"]))
    if options.kshade:
        others["the command"] = from_process_start(options.kshade.resolve())

    print("what\tshaders\ttotal_ms\tratio_of_totals\tgeometric_mean")
    for folder in options.shaders:
        pairs = [(path, path) for path in every(folder, options.every)]
        for name, timer in others.items():
            compare(f"{folder.name}, {name}", timer, base, pairs)
    with tempfile.TemporaryDirectory(dir=BUILDS) as scratch:
        if options.cases:
            compare("TGSI", base, base, tgsi_pairs(options.cases, options.every, Path(scratch)))
        compare("builder", base, base, builder_pairs(options.object, Path(scratch)))


if __name__ == "__main__":
    main()
