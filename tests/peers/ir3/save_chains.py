#!/usr/bin/env python3
"""Has Turnip compile each pipeline that `ir3_peer chains extract` wrote, and saves all of its stages.

A pipeline is a folder with one module, `shader.STAGE.spv`, and the GLSL of its partners, `shader.STAGE`. Code and
listings are saved as the peers' `compile --save` does, with where each stage leaves its outputs for the next.
"""

import argparse
import struct
import sys
from pathlib import Path
from typing import Any

from chained import assembled, load_tool

# Where Mesa 25.0 keeps `output_size` and `output_loc` in a cached variant, counted from its `branchstack`.
OUTPUT_SIZE_AT, OUTPUT_PLACES_AT, OUTPUT_PLACES = 180, 188, 45


def save(tool: Any, results: Path, module: Path, stage: str) -> None:
    listing = tool.Listing((results / f"{1 << tool.STAGES.index(stage)}.txt").read_text())
    cache = (results / "cache.bin").read_bytes()
    code, facts = tool.cached_variant(cache, listing)
    variant = cache.index(code) - tool.CODE_AT + tool.BRANCHSTACK_AT
    (facts["output_size"],) = struct.unpack_from("<I", cache, variant + OUTPUT_SIZE_AT)
    places = struct.unpack_from(f"<{OUTPUT_PLACES}I", cache, variant + OUTPUT_PLACES_AT)
    lines = [*listing.before, (results / "bindings.txt").read_text()]
    lines += [f"; {name}: {value}" for name, value in facts.items()] + [f"; output_loc: {place}" for place in places]
    Path(f"{module}.bin").write_bytes(code)
    Path(f"{module}.ir3").write_text("\n".join([*lines, *listing.instructions, *listing.after, ""]))


def compile_pipeline(tool: Any, turnip: Any, folder: Path) -> None:
    (own,) = folder.glob("*.spv")
    own_stage, partners = own.suffixes[0][1:], []
    for stage in tool.STAGES:
        if (source := folder / f"shader.{stage}").exists():
            Path(f"{source}.spv").write_bytes(assembled(stage, source.read_text()))
            partners.append(stage)
    tool.PARTNERS[own_stage] = partners
    tool.run(turnip, own)
    for stage in (*partners, own_stage):
        save(tool, turnip.folder, folder / f"shader.{stage}.spv", stage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    tool = load_tool(options.peers / "ir3/compile")
    with tool.Driver("turnip", "a630") as turnip:
        for folder in sorted(options.folder.iterdir()):
            try:
                compile_pipeline(tool, turnip, folder)
            except tool.Failure as failure:  # Its case then fails for want of code.
                print(f"{folder.name}: {failure}", file=sys.stderr)


if __name__ == "__main__":
    main()
