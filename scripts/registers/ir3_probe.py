"""Has Freedreno describe images, buffers and samplers of many formats and shapes, and finds the words in its stream."""

import gzip
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from embed.tools import ROOT

from . import Described

LOAD_STATE, LOAD_STATE6_FRAGMENT = 0x30, 0x34
GL_UNIFORM_BUFFER, GL_STORAGE_BUFFER, GL_TEXTURE_BUFFER, GL_MULTISAMPLE = 0x8A11, 0x90D2, 0x8C2A, 0x9100
GL_MAG_FILTER, GL_MIN_FILTER, GL_NEAREST, GL_NEAREST_MIPMAP_NEAREST = 0x2800, 0x2801, 0x2600, 0x2700
GL_DEPTH_TEXTURE_MODE, GL_RED = 0x884B, 0x1903

# Vulkan's number and OpenGL's, for each format of one, two and four channels.
PLAIN = {
    "8_UNORM": ((9, 0x8229), (16, 0x822B), (37, 0x8058)),
    "8_SNORM": ((10, 0x8F94), (17, 0x8F95), (38, 0x8F97)),
    "8_UINT": ((13, 0x8232), (20, 0x8238), (41, 0x8D7C)),
    "8_SINT": ((14, 0x8231), (21, 0x8237), (42, 0x8D8E)),
    "16_UNORM": ((70, 0x822A), (77, 0x822C), (91, 0x805B)),
    "16_SNORM": ((71, 0x8F98), (78, 0x8F99), (92, 0x8F9B)),
    "16_UINT": ((74, 0x8234), (81, 0x823A), (95, 0x8D76)),
    "16_SINT": ((75, 0x8233), (82, 0x8239), (96, 0x8D88)),
    "16_SFLOAT": ((76, 0x822D), (83, 0x822F), (97, 0x881A)),
    "32_UINT": ((98, 0x8236), (101, 0x823C), (107, 0x8D70)),
    "32_SINT": ((99, 0x8235), (102, 0x823B), (108, 0x8D82)),
    "32_SFLOAT": ((100, 0x822E), (103, 0x8230), (109, 0x8814)),
}
FORMATS = {f"{n}x{kind}": pair for kind, pairs in PLAIN.items() for n, pair in zip((1, 2, 4), pairs, strict=True)}
FORMATS |= {"3x11_UFLOAT": (122, 0x8C3A), "4x10_UNORM": (64, 0x8059), "4x10_UINT": (68, 0x906F)}
SAMPLED_ONLY = {"4x8_SRGB": (43, 0x8C43), "3x5_UNORM": (4, 0x8D62), "1xD16": (124, 0x81A5), "1xD32": (126, 0x8CAC)}
ATTRIBUTE_TYPES = {"8_S": 0x1400, "8_U": 0x1401, "16_S": 0x1402, "16_U": 0x1403, "32_S": 0x1404, "32_U": 0x1405}
FLOAT_TYPES = {"16_SFLOAT": 0x140B, "32_SFLOAT": 0x1406}
# By GLSL's name: Vulkan's view type, OpenGL's target, the number of coordinates, and sizes with their levels.
SHAPES = {
    "1D": (0, 0xDE0, 1, [(100, 1, 1, 7)]),
    "2D": (1, 0xDE1, 2, [(70, 33, 1, 7), (256, 256, 1, 3)]),
    "3D": (2, 0x806F, 3, [(20, 9, 5, 1), (100, 100, 8, 7), (256, 256, 4, 9)]),
    "Cube": (3, 0x8513, 3, [(20, 20, 6, 5)]),
    "1DArray": (4, 0x8C18, 2, [(100, 1, 3, 2)]),
    "2DArray": (5, 0x8C1A, 3, [(70, 33, 3, 1), (70, 33, 3, 7)]),
    "CubeArray": (6, 0x9009, 4, [(20, 20, 12, 2)]),
}
# Our fields, and the parameters that say the same. Each sampler starts from the nearest texel of levels 0 to 15.
SAMPLERS: dict[str, tuple[dict[str, Any], dict[int, float]]] = {
    "nearest": ({}, {}),
    "magnify": ({"mag_filter": 1}, {GL_MAG_FILTER: 0x2601}),
    "minify": ({"min_filter": 1, "mipmap_mode": 1}, {GL_MIN_FILTER: 0x2703}),
    "wrap": ({"address_modes": [1, 2, 3]}, {0x2802: 0x8370, 0x2803: 0x812F, 0x8072: 0x812D}),
    "levels": ({"lod_bias": -384, "min_lod": 320, "max_lod": 1152}, {0x8501: -1.5, 0x813A: 1.25, 0x813B: 4.5}),
    "anisotropy": ({"mag_filter": 1, "max_anisotropy": 8}, {GL_MAG_FILTER: 0x2601, 0x84FE: 8}),
    "compare": ({"compare_enable": 1, "compare_op": 6}, {0x884C: 0x884E, 0x884D: 0x206}),
}


@dataclass
class Probe:
    """One draw, and what to read from it."""

    name: str
    subject: dict[str, Any]
    program: str
    steps: list[str] = field(default_factory=list)


def shader(uniform: str, statement: str) -> str:
    return f"layout(binding = 0) {uniform}; out vec4 color; void main() {{ {statement}; }}"


def sampling(shape: str) -> str:
    return shader(f"uniform sampler{shape} t", f"color = texture(t, {'vec4(0.5).' + 'xyzw'[: SHAPES[shape][2]]})")


def storing(shape: str, coordinates: int) -> str:
    return shader(f"writeonly uniform image{shape} t", f"imageStore(t, ivec4(1).{'xyz'[:coordinates]}, vec4(1))")


def image(kind: str, name: str, shape: str, size: tuple[int, int, int, int]) -> Probe:
    (vulkan, gl), (view_type, target, coordinates, _) = (FORMATS | SAMPLED_ONLY)[name], SHAPES[shape]
    view = {"kind": kind, "format": vulkan, "view_type": view_type, "size": size[:3], "levels": size[3]}
    steps = [f"texture {target}", "allocate {} {} {} {} {}".format(gl, *size)]
    steps += [f"parameter {GL_MAG_FILTER} {GL_NEAREST}", f"parameter {GL_MIN_FILTER} {GL_NEAREST_MIPMAP_NEAREST}"]
    if kind == "StorageImage":
        program, steps = storing(shape, min(coordinates, 3)), [*steps, f"image {gl}"]
    else:
        program, steps = sampling(shape), [*steps, f"parameter {GL_DEPTH_TEXTURE_MODE} {GL_RED}"]
        view["swizzle"] = as_opengl_swizzles(name)
    return Probe(f"{kind}.{name}.{shape}.{'x'.join(map(str, size))}", {"view": view}, program, steps)


def as_opengl_swizzles(name: str) -> list[int]:
    """It names the zeros and the one that stand for a format's missing channels."""
    return [0 if channel < int(name[0]) else 1 + channel // 3 for channel in range(4)]


def images(generation: int) -> Iterator[Probe]:
    for kind in ("Texture", "StorageImage")[: 1 + (generation > 3)]:
        # OpenGL has this format only where it can be drawn to.
        names = (name for name in FORMATS if (name, generation) != ("4x10_UINT", 3))
        yield from (image(kind, name, "2D", (70, 33, 1, 1)) for name in names)
        for shape, (*_, sizes) in SHAPES.items():
            if (shape, generation) != ("CubeArray", 3):
                yield from (image(kind, name, shape, size) for size in sizes for name in ("1x8_UNORM", "4x16_SFLOAT"))
    yield from (image("Texture", name, "2D", (70, 33, 1, 1)) for name in SAMPLED_ONLY)
    swizzled = image("Texture", "4x8_UNORM", "2D", (8, 8, 1, 1))
    swizzled.subject["view"]["swizzle"] = [6, 1, 3, 2]
    swizzled.steps += [f"parameter {0x8E42 + index} {it}" for index, it in enumerate((0x1906, 0, GL_RED, 1))]
    yield swizzled
    if generation > 4:
        view = {"kind": "Texture", "format": 37, "view_type": 1, "size": [70, 33, 1], "samples": 4}
        program = shader("uniform sampler2DMS t", "color = texelFetch(t, ivec2(1), 1)")
        yield Probe(
            "Texture.samples", {"view": view}, program, [f"texture {GL_MULTISAMPLE}", "allocate 32856 70 33 1 4"]
        )


def buffers(generation: int) -> Iterator[Probe]:
    for name in ("1x8_UNORM", "2x16_SFLOAT", "4x32_UINT"):
        (vulkan, gl), size = FORMATS[name], 4096 if generation == 3 else 600_000
        steps = [f"texture {GL_TEXTURE_BUFFER}", f"texels {gl} 128 {size}"]
        view = {"kind": "UniformTexelBuffer", "format": vulkan, "bytes": size}
        program = shader("uniform samplerBuffer t", "color = texelFetch(t, 1)")
        yield Probe(f"UniformTexelBuffer.{name}", {"view": view}, program, steps)
        if generation > 3:
            subject = {"view": view | {"kind": "StorageTexelBuffer"}}
            yield Probe(f"StorageTexelBuffer.{name}", subject, storing("Buffer", 1), [*steps, f"image {gl}"])
    for size in (4, 1000, 600_000) if generation > 3 else ():
        program, steps = shader("buffer B { float b; }", "b = 1"), [f"range {GL_STORAGE_BUFFER} 128 {size}"]
        yield Probe(f"StorageBuffer.{size}", {"view": {"kind": "StorageBuffer", "bytes": size}}, program, steps)
    for size in (1000, 65536) if generation == 6 else ():
        program = shader("uniform U { vec4 u[4096]; }", "color = u[int(gl_FragCoord.x)]")
        subject = {"view": {"kind": "UniformBuffer", "bytes": size}}
        yield Probe(f"UniformBuffer.{size}", subject, program, [f"range {GL_UNIFORM_BUFFER} 128 {size}"])


def attributes() -> Iterator[Probe]:
    steps = {"3x32_SFLOAT": (106, "attribute 3 5126 0"), "4x8_BGRA": (44, "attribute 32993 5121 1")}
    steps |= {"4x10_UNORM": (64, "attribute 4 33640 1"), "4x10_BGRA": (58, "attribute 32993 33640 1")}
    for kind, pairs in PLAIN.items():
        gl = FLOAT_TYPES.get(kind) or ATTRIBUTE_TYPES[kind[: kind.index("_") + 2]]
        for count, (vulkan, _) in zip((1, 2, 4), pairs, strict=True):
            plain = f"attribute {count} {gl} {int(kind.endswith('NORM'))}"
            steps[f"{count}x{kind}"] = (vulkan, f"integers {count} {gl}" if kind.endswith("INT") else plain)
    for name, (vulkan, step) in steps.items():
        view = {"kind": "VertexBuffer", "format": vulkan, "stride": 20, "bytes": 1 << 20}
        yield Probe(f"VertexBuffer.{name}", {"view": view}, sampling("2D"), [f"{step} 20"])


def samplers() -> Iterator[Probe]:
    for name, (fields, parameters) in SAMPLERS.items():
        steps = image("Texture", "1xD16" if name == "compare" else "4x8_UNORM", "2D", (64, 64, 1, 7)).steps
        steps += [f"parameter {key} {value}" for key, value in ({0x813B: 15} | parameters).items()]
        yield Probe(f"Sampler.{name}", {"sampler": {"max_lod": 15 * 256} | fields}, sampling("2D"), steps)


class Bindings:
    """What the stream has loaded for the fragment stage so far."""

    def __init__(self, processor: Any) -> None:
        self.processor, self.generation = processor, processor.generation
        self.loaded: dict[tuple[int, int], list[int]] = {}

    def note(self, body: tuple[int, ...]) -> None:
        block, inline = body[0] >> 18 & 15, list(body[3 if self.generation > 4 else 2 :])
        if self.generation == 3:
            block = body[0] >> 19 & 7
        if inline and body[0] & 0x3FFF in (0, 1) or self.generation == 3:
            self.loaded[block, body[0] >> 14 & 3 if self.generation == 6 else body[1] & 3] = inline

    def in_memory(self, register: int, offset: int, count: int) -> list[int]:
        low, high = (self.processor.registers[register + half] for half in (0, 1))
        return list(self.processor.read((high << 32 | low & ~3) + offset, count))

    def descriptor(self, kind: str) -> tuple[list[int], int]:
        """Its words, and the address in them."""
        generation, registers = self.generation, self.processor.registers
        if kind == "VertexBuffer":
            first, decode = {4: (0x220A, 0x228A), 5: (0xE40A, 0xE48A), 6: (0xA010, 0xA090)}[generation]
            words = [registers[first + index] for index in range(4)] + [registers[decode]]
            if generation == 4:  # The rest of the last word is the shader's.
                return [*words[:4], words[4] & 0x1FD00FC0], words[1]
            return words, words[1] << 32 | words[0]
        if kind == "UniformBuffer":
            words = self.loaded[12, 2][-2:]
            return words, (words[1] & 0x1FFFF) << 32 | words[0]
        if kind == "Sampler":
            words = self.in_memory(0xA9E0, 0, 4) if generation == 6 else self.loaded[2 if generation == 3 else 4, 0]
            return words[: 2 if generation < 5 else 4], 0
        if kind.startswith("Storage") and generation < 6:
            words = self.loaded[14, generation - 4] + self.loaded[14, generation - 3]
            return words, words[0] if generation == 4 else words[3] << 32 | words[2]
        if generation == 3:
            return self.loaded[2, 1], self.loaded[3, 1][0]
        if generation < 6:
            words = self.loaded[4, 1]
        elif kind.startswith("Storage"):  # The fragment stage has set 4, with its images after 32 buffers.
            words = self.in_memory(0xAB18, 0 if kind == "StorageBuffer" else 32 * 64, 16)
        else:
            words = self.in_memory(0xA9E4, 0, 16)
        return words, (words[5] & 0x1FFFF) << 32 | words[4] & ~31


def record(tool: dict[str, Any], target: str, job: str) -> bytes:
    peer, name = tool["peer"], f"kshade-probe-{os.getpid()}"
    command = peer.command(ROOT / "tests/peers/ir3/descriptors.c", "libEGL.so.1", "libOpenGL.so.0")
    variables = peer.variables(target) | tool["VARIABLES"] | {"FD_RD_DUMP_TESTNAME": name, "IR3_SHADER_DEBUG": ""}
    variables["FD_MESA_DEBUG"] += ",notile,noubwc"
    try:
        tool["host"].succeeded("Mesa", tool["host"].run(*command, given=job, variables=variables))
        return b"".join(gzip.decompress(dump.read_bytes()) for dump in sorted(tool["DUMPS"].glob(f"{name}_*.rd")))
    finally:
        for dump in tool["DUMPS"].glob(f"{name}_*.rd"):
            dump.unlink()


def ask_mesa(tool: dict[str, Any], target: str) -> Iterator[Described]:
    generation = int(target[1])
    probes = [*images(generation), *buffers(generation), *samplers(), *(attributes() if generation > 3 else ())]
    lines, program = ["attribute 4 5126 0 16"], ""
    for probe in probes:
        lines += [f"program {probe.program}"] * (probe.program != program) + [
            *probe.steps,
            f"draw {tool['launch'].COUNT}",
        ]
        program = probe.program
    processor = tool["Processor"](generation)
    bindings, waiting = Bindings(processor), iter(probes)
    for words in processor.submissions(record(tool, target, "\n".join(lines) + "\n")):
        for step in processor.run(words, ""):
            if not step.is_write and step.number in (LOAD_STATE, LOAD_STATE6_FRAGMENT):
                bindings.note(step.words[1:])
            elif step.is_wanted_launch:
                probe = next(waiting)
                found, address = bindings.descriptor(probe.name.partition(".")[0])
                view = probe.subject.get("view", {})
                view["address"] = address
                # Mesa does not say how long an image is. Its addresses are just below 4 GiB.
                view.setdefault("bytes", (1 << 32) - address % (1 << 32))
                yield Described(probe.name, probe.subject, found)
                if generation == 3 and probe.name.startswith("Texture"):
                    yield Described(f"{probe.name}.levels", probe.subject, bindings.loaded[3, 1], "texture_words")
    if left := next(waiting, None):
        raise RuntimeError(f"Mesa made no draw for {left.name} on {target}")


def described(tool: dict[str, Any], target: str, folder: Path) -> Iterator[Described]:
    saved = folder / f"descriptors-{target}.json"
    if not saved.exists() or saved.stat().st_mtime < Path(__file__).stat().st_mtime:
        saved.write_text(json.dumps(list(ask_mesa(tool, target))))
    return (Described(*it) for it in json.loads(saved.read_text()))
