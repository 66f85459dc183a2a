#!/usr/bin/env python3
"""Runs the peer's `compile`, which is the first argument, and saves the interface of a geometry shader too.

The peer draws one between a vertex shader that writes the position and 15 vectors, in that order, and a fragment shader
that reads the first eight. So the two result maps tell what each word of `p[]` and of `o[]` is.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

ENGINE_3D = 3
VP_RESULT_MAP, VP_RESULT_MAP_SIZE, GP_RESULT_MAP, GP_RESULT_MAP_SIZE = 0x16BC, 0x16AC, 0x17FC, 0x17AC
FP_INTERPOLANT_CTRL, SEMANTIC_CLIP, SEMANTIC_LAYER, SEMANTIC_VIEWPORT = 0x1988, 0x1908, 0x190C, 0xFD4
LAYER, GP_VIEWPORT_ID_ENABLE, SEMANTIC_PTSZ = 0x15CC, 0x1900, 0x1910
MORE_METHODS = {"VP_GP_BUILTIN_ATTR_EN": 0x164C, "GP_OUTPUT_PRIMITIVE_TYPE": 0x17B0, "GP_VERTEX_OUTPUT_COUNT": 0x1420}
UNWRITTEN_BY_VP, UNWRITTEN_BY_GP = 0x40, 0x80
READ_WORDS = 32


def name_of(word: int) -> str:
    """Counted from the position's first."""
    return f"position.{'xyzw'[word]}" if word < 4 else f"location {word // 4 - 1}.{'xyzw'[word % 4]}"


def geometry_interface(methods: dict[int, int]) -> dict[str, Any]:
    def entries(first: int, size: int) -> list[int]:
        return [methods[first + at // 4 * 4] >> at % 4 * 8 & 0xFF for at in range(methods[size])]

    read, mapped = entries(VP_RESULT_MAP, VP_RESULT_MAP_SIZE), entries(GP_RESULT_MAP, GP_RESULT_MAP_SIZE)
    first = methods[FP_INTERPOLANT_CTRL] >> 8 & 0xFF
    outputs = {name_of(at): word for at, word in enumerate(mapped[:4] + mapped[first : first + READ_WORDS])}
    outputs |= {f"clip_cull {at}": mapped[4 + at] for at in range(methods[SEMANTIC_CLIP] >> 8 & 15)}
    for name, is_enabled, entry in [
        ("Layer", methods[LAYER] >> 16, methods[SEMANTIC_LAYER]),
        ("ViewportIndex", methods[GP_VIEWPORT_ID_ENABLE], methods[SEMANTIC_VIEWPORT]),
        ("PointSize", methods[SEMANTIC_PTSZ] & 1, methods[SEMANTIC_PTSZ] >> 4),
    ]:
        if is_enabled:
            outputs[f"builtin {name}"] = mapped[entry]
    return {
        "inputs": [name_of(word) if word < UNWRITTEN_BY_VP else "builtin" for word in read],
        "outputs": {name: word for name, word in outputs.items() if word < UNWRITTEN_BY_GP},
    }


def main() -> Any:
    del sys.argv[0]
    sys.dont_write_bytecode = True
    sys.path.append(str(Path(sys.argv[0]).parent))
    peer_main = runpy.run_path(sys.argv[0])["main"]
    peer = peer_main.__globals__
    plain_interface = peer["interface"]

    def interface(stage: str, draws: list[Any], resources: Any) -> Any:
        methods = {method: value for (engine, method), value in draws[0].methods.items() if engine == ENGINE_3D}
        return plain_interface(stage, draws, resources) | (geometry_interface(methods) if stage == "geom" else {})

    peer["METHODS"]["geom"] |= MORE_METHODS
    peer["interface"] = interface
    return peer_main()


if __name__ == "__main__":
    sys.exit(main())
