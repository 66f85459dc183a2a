#!/usr/bin/env python3
"""Has ACO compile each pipeline of geometry or tessellation stages that `gfx10_peer aco` wrote.

A pipeline is a folder with one module, `shader.STAGE.spv`, the GLSL of its partners, `shader.STAGE`, and the vertices of
its patches in `patch`. The programs are saved as the peer's `compile --save` does, with the registers that RADV has
worked out for each.
"""

import argparse
import functools
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chained import assembled, load_tool

# Where Mesa 25.0 keeps these in a shader's binary, in bytes.
SIZE_AT, PRIMITIVE_ID_PARAMETER_AT, REGISTERS_AT = 1168, 237, 992
# By their addresses, the places of some among the binary's registers.
REGISTERS = {
    "geom": {0x28B90: 8, 0x28AB0: 14, 0x28B38: 35, 0x28A44: 36}
    | {0x28B5C + 4 * stream: 10 + stream for stream in range(4)}
    | {0x28A60 + 4 * stream: 15 + stream for stream in range(3)},
    "vert": {0x2881C: 40, 0x286C4: 41, 0x2870C: 42},
}


def with_registers(read_binaries: Callable[[bytes], Any], cache: bytes) -> Any:
    binaries = read_binaries(cache)
    for stage, (code, _, facts) in binaries.items():
        end = cache.index(code) + len(code)
        starts = range((end - len(code) - SIZE_AT) & ~7, 0, -8)
        start = next(it for it in starts if struct.unpack_from("<I", cache, it + SIZE_AT) == (end - it,))
        places = REGISTERS.get("vert" if stage == "tese" else stage, {})
        facts["registers"] = [
            (address, *struct.unpack_from("<I", cache, start + REGISTERS_AT + 4 * place))
            for address, place in places.items()
        ]
        facts["primitive_id_parameter"] = cache[start + PRIMITIVE_ID_PARAMETER_AT]
    return binaries


def compile_pipeline(tool: Any, command: list[str], options: argparse.Namespace, folder: Path) -> None:
    for source in folder.glob("shader.????"):
        Path(f"{source}.spv").write_bytes(assembled(source.suffix[1:], source.read_text()))
    tool.spirv.pass_through_vertex_shader = lambda _: (folder / "shader.vert.spv").read_bytes()
    paths = [folder / f"shader.{stage}.spv" for stage in ("tesc", "tese", "geom")]
    modules = [tool.spirv.Module(path) for path in paths if path.exists()]
    job = argparse.Namespace(runs=1, robust=0, color=32, root=None, save=folder, **vars(options))
    job.patch = int((folder / "patch").read_text())
    if (folder / "shader.geom.spv").exists():
        job.wave = 64  # RADV would obey, though the hardware has no other size without NGG.
    list(tool.compile_modules(modules, job, command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the peer's `compile` script")
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--family", required=True)
    parser.add_argument("--wave", type=int, required=True)
    options = parser.parse_args()
    tool = load_tool(options.peer)
    tool.read_binaries = functools.partial(with_registers, tool.read_binaries)
    command = tool.radv.command("driver.c")
    for folder in options.folders:
        try:
            compile_pipeline(tool, command, options, folder)
        except tool.Failure as failure:  # Its case then fails for want of code.
            print(f"{folder}: {failure}", file=sys.stderr)


if __name__ == "__main__":
    main()
