"""RADV's launches and descriptors on GFX10."""

import re
import subprocess
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from embed.tools import ROOT

from . import Described, Job, Peer, Sides, Write

WHOLE = 0xFFFFFFFF
CONTEXT_REG_RMW, CONTEXT_BASE = 0x51, 0x28000
DESCRIPTOR_TYPES = {
    "Texture": 2,
    "StorageImage": 3,
    "UniformTexelBuffer": 4,
    "StorageTexelBuffer": 5,
    "UniformBuffer": 6,
    "StorageBuffer": 7,
}
ADDRESS = 0xFFFF_8001_2345_6700
RGBA8 = 37
# A view type, a size and a number of levels. RADV gives an array of one layer the plain type.
SHAPES = [
    (0, [300, 1, 1], 3),
    (1, [16384, 1, 1], 1),
    (1, [131, 77, 1], 8),
    (2, [7, 9, 5], 4),
    (3, [20, 20, 6], 5),
    (4, [80, 1, 3], 2),
    (5, [65, 3, 7], 7),
    (6, [8, 8, 12], 1),
]
SAMPLER_FIELDS = {
    "mag_filter": [1],
    "min_filter": [1],
    "mipmap_mode": [1],
    "address_modes": [[1, 2, 3], [4, 0, 1], [3, 3, 3]],
    "compare_enable": [1],
    "compare_op": [1, 6],
    "border_color": [1, 2, 3, 4, 5],
    "unnormalized_coordinates": [1],
    "max_anisotropy": [1, 2, 3, 4, 8, 16],
    "lod_bias": [-9000, -300, 77, 9000],
    "min_lod": [300, 4000],
    "max_lod": [4100, 256000],
}


class Question(NamedTuple):
    """A line for tests/peers/gfx10/descriptors.c, and the same for kshade."""

    name: str
    line: list[Any]
    subject: dict[str, Any]


def formats() -> dict[str, int]:
    header = (ROOT / "src/api/format.rs").read_text()
    return {name: int(number) for name, number in re.findall(r"pub const (\w+): u32 = (\d+);", header)}


def buffer(name: str, kind: str, number: int, size: int) -> Question:
    view = {"kind": kind, "address": ADDRESS, "bytes": size, "format": number}
    return Question(f"{kind}-{name}", ["buffer", DESCRIPTOR_TYPES[kind], ADDRESS - 2**64, size, number], {"view": view})


def image(name: str, kind: str, number: int, shape: tuple[int, list[int], int], swizzle: list[int]) -> Question:
    view_type, size, levels = shape
    view = {"kind": kind, "format": number, "view_type": view_type, "size": size, "levels": levels, "swizzle": swizzle}
    line = ["image", DESCRIPTOR_TYPES[kind], view_type, number, *size, levels, *swizzle]
    return Question(f"{kind}-{name}", line, {"view": view | {"bytes": 2**32}})


def samplers() -> Iterator[Question]:
    """Each value of each field, in a plain sampler and in one where every field counts."""
    plain: dict[str, Any] = dict.fromkeys(SAMPLER_FIELDS, 0) | {"address_modes": [0, 0, 0], "max_lod": 4000}
    rich = plain | {"min_filter": 1, "address_modes": [0, 3, 2], "compare_enable": 1, "max_anisotropy": 4}
    for base, (name, values) in product((plain, rich), SAMPLER_FIELDS.items()):
        for sampler in (base | {name: value} for value in values):
            line = [part for it in sampler.values() for part in (it if isinstance(it, list) else [it])]
            yield Question(f"sampler-{name}", ["sampler", *line], {"sampler": sampler})


def questions() -> Iterator[Question]:
    yield from (buffer("plain", kind, 0, 1000) for kind in ("UniformBuffer", "StorageBuffer"))
    for name, number in formats().items():
        yield from (buffer(name, kind, number, 1001) for kind in ("UniformTexelBuffer", "StorageTexelBuffer"))
        yield from (image(name, kind, number, (1, [70, 9, 1], 3), [0] * 4) for kind in ("Texture", "StorageImage"))
        yield image(f"{name}-swizzled", "Texture", number, (1, [5, 5, 1], 1), [6, 5, 2, 3])
    for kind, shape in product(("Texture", "StorageImage"), SHAPES):
        yield image(f"type-{shape[0]}", kind, RGBA8, shape, [0] * 4)
    yield from samplers()


class Aco(Peer):
    folder = "aco"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.register_names = cache(self.tool["register_names"])

    def chip_option(self, target: str) -> list[str]:
        return ["--family", self.name_of(target)]

    def names(self, job: Job) -> Any:
        return self.register_names(self.name_of(job.target))

    def is_vulkan(self, job: Job) -> bool:
        return True

    def our_writes(self, sides: Sides) -> dict[int, Write]:
        writes: dict[int, Write] = {}
        for opcode, (_, *body) in self.tool["up_to_launch"](sides.commands):
            if base := self.tool["SET_BASES"].get(opcode):
                first = base + 4 * (body[0] & 0xFFFF)
                writes.update((first + 4 * index, Write(WHOLE, value)) for index, value in enumerate(body[1:]))
            elif opcode == CONTEXT_REG_RMW:
                writes[CONTEXT_BASE + 4 * body[0]] = Write(*body[1:])
            elif opcode in self.tool["DISPATCHES"]:
                writes[self.tool["DISPATCH_INITIATOR"]] = Write(WHOLE, body[-1])
        return writes

    def more_descriptors(self, target: str, folder: Path) -> Iterator[Described]:
        radv, asked = self.tool["radv"], list(questions())
        answers = subprocess.run(
            radv.command(ROOT / "tests/peers/gfx10/descriptors.c"),
            input="".join(" ".join(map(str, it.line)) + "\n" for it in asked),
            env=radv.variables(self.name_of(target), 64),
            capture_output=True,
            text=True,
            check=True,
        )
        for (name, line, subject), answer in zip(asked, answers.stdout.splitlines(), strict=True):
            numbers = list(map(int, answer.split()))
            if numbers and line[0] == "image":
                view = subject["view"] | {"address": numbers[0] << 8 | (numbers[1] & 0xFF) << 40}
                yield Described(name, {"view": view}, numbers[:8])
                yield Described(f"{name}-layout", {"view": view}, numbers[8:], "levels")
            elif numbers:
                yield Described(name, subject, numbers)
