#!/usr/bin/env python3
"""Makes cases of the shaders in witnesses/, and has Mesa's OpenGL driver compile them.

A witness is model-written GLSL that makes Mesa emit some kinds of instruction. Its first line names the drivers that
take it: chips for OpenGL, or only `turnip`, which takes all. Its runs follow from its declarations, with seeded random words in everything
that it reads, and `ir3_peer answer` fills in what they must give. gallium.rs says how resources must be declared.
OpenGL's linker may pack varyings, so a witness uses all of each, and the flat ones come last. It is GLSL ES
unless it states a version.
"""

import argparse
import base64
import importlib
import json
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RUNS = 6
BUFFER_WORDS = 1024
INDICES, TURNS = 16, 4
# A witness that says `LARGE` gets more uniforms than the constant file holds.
REALS, LARGE_REALS = 32, 1000
# One that says `FAR_LOW` gets a buffer at this address.
FAR_LOW, FAR_HIGH = 0x12340000, 0x567
VERSION = "#version 320 es\n"
PRELUDE = f"""precision highp float;
precision highp int;
layout(binding = 0, std140) uniform Uniforms {{ ivec4 indices[{INDICES}]; vec4 reals[REALS]; mat3 turns[{TURNS}]; }};
"""
VARIABLES = {
    # The linker would move arithmetic from one stage to the other.
    "MESA_GLSL_DISABLE_IO_OPT": "true",
    # Mesa hides these on the older chips, though its compiler has them.
    "MESA_GLES_VERSION_OVERRIDE": "3.2",
    "MESA_GLSL_VERSION_OVERRIDE": "450",
    "MESA_EXTENSION_OVERRIDE": "GL_ARB_compute_shader GL_ARB_shader_storage_buffer_object",
}
# For each kind of image, its `dim` and size in a case.
SHAPES = {
    "2D": ("2D", [4, 8, 1]),
    "2DMS": ("2D", [4, 2, 1]),
    "2DArray": ("2DArray", [4, 8, 3]),
    "3D": ("3D", [4, 8, 2]),
    "Cube": ("Cube", [4, 4, 6]),
    "CubeArray": ("CubeArray", [4, 4, 12]),
    "Input": ("Subpass", [2, 2, 1]),
    "Buffer": ("Buffer", [16, 1, 1]),
}
SAMPLES = 4
PORT = r"(?m)^layout\(location = (\d+)\) (flat )?{} (?:mediump )?([iu]?)vec4 (\w+);"
BUFFER = r"binding = (\d+), std\d+\) [\w ]+ \{ (\w+) \w+\[\d*\]; \}(?: \w+\[(\d+)\])?"
IMAGE = r"binding = (\d+)(, r32)?.*\) ([\w ]*) ([iu]?)(sampler|subpass|image)(\w+?)(?:Shadow)? \w+(?:\[(\d+)\])?;"

Json = dict[str, Any]


def words(source: random.Random, count: int, is_integer: bool) -> list[int]:
    if is_integer:
        return [source.getrandbits(32) for _ in range(count)]
    return list(struct.unpack(f"{count}I", struct.pack(f"{count}f", *(source.uniform(-2, 2) for _ in range(count)))))


def keys(binding: str, length: str) -> list[str]:
    return [f"0.{binding}[{element}]" for element in range(int(length))] if length else [f"0.{binding}"]


def image(source: random.Random, shape: str, is_integer: bool, has_levels: bool) -> Json:
    dim, size = SHAPES[shape]
    samples = SAMPLES if shape == "2DMS" else 1
    texels = words(source, 4 * samples * size[0] * size[1] * size[2], is_integer)
    made: Json = {"dim": dim, "type": "u32" if is_integer else "f32", "size": size, "texels": texels}
    if samples > 1:
        made["samples"] = samples
    elif has_levels and dim != "Buffer":
        made["mips"] = [words(source, len(texels) // (8 if dim == "3D" else 4), is_integer)]
    return made


@dataclass
class Witness:
    path: Path

    @property
    def stage(self) -> str:
        return self.path.suffix[1:]

    @property
    def drivers(self) -> list[str]:
        return self.path.read_text().splitlines()[0].removeprefix("// For ").split()

    @property
    def reals(self) -> int:
        return LARGE_REALS if "LARGE" in self.path.read_text() else REALS

    @property
    def text(self) -> str:
        text = self.path.read_text().replace("FAR_LOW", f"{FAR_LOW}u").replace("FAR_HIGH", f"{FAR_HIGH}u")
        directive = r"(?m)^#.*\n"
        head = ("" if "#version" in text else VERSION) + "".join(re.findall(directive, text))
        return head + PRELUDE.replace("REALS", str(self.reals)) + re.sub(directive, "", text)

    def ports(self, direction: str) -> list[tuple[str, str, str, str]]:
        """The location, `flat`, the letter of an integer type, and the name."""
        return re.findall(PORT.format(direction), self.text)

    def expected(self, is_integer: bool, checked: list[int | None]) -> Json:
        margin = 2e-2 if "mediump" in self.text or "float16" in self.text else 1e-4
        return {"type": "u32" if is_integer else "f32", "words": checked, "abs": margin, "rel": margin}

    def run(self, source: random.Random) -> Json:
        uniforms = [source.randrange(3) for _ in range(4 * INDICES)]
        uniforms += words(source, 4 * self.reals + 12 * TURNS, False)
        expect: Json = {"outputs": {}, "buffers": {}, "images": {}}
        run: Json = {"buffers": {"0.0": uniforms}, "inputs": {}, "varyings": {}, "textures": {}, "images": {}}
        for location, flat, integer, _ in self.ports("in"):
            varies = self.stage == "frag" and not flat
            run["varyings" if varies else "inputs"][location] = words(source, 12 if varies else 4, bool(integer))
        for location, _, integer, _ in self.ports("out"):
            expect["outputs"][location] = self.expected(bool(integer), [0] * 4)
        for binding, element, length in re.findall(BUFFER, self.text):
            for key in keys(binding, length):
                run["buffers"][key] = words(source, BUFFER_WORDS, element[0] in "iu")
                expect["buffers"][key] = self.expected(element[0] in "iu", [0] * BUFFER_WORDS)
        if "FAR_LOW" in self.path.read_text():
            key = hex(FAR_HIGH << 32 | FAR_LOW)
            run["buffers"][key] = words(source, BUFFER_WORDS, True)
            expect["buffers"][key] = self.expected(True, [0] * BUFFER_WORDS)
        for binding, only_red, qualifiers, integer, unit, shape, length in re.findall(IMAGE, self.text):
            for key in keys(binding, length):
                made = image(source, shape, bool(integer), unit == "sampler")
                run["images" if unit == "image" else "textures"][key] = made
                if unit == "image" and "readonly" not in qualifiers:
                    checked = [None if only_red and at % 4 else 0 for at in range(len(made["texels"]))]
                    expect["images"][key] = self.expected(bool(integer), checked)
        if self.stage == "comp":
            run["groups"] = [2, 1, 1]
        elif self.stage == "frag":
            run["barycentrics"] = {"perspective": {"center": [0.25, 0.5], "dx": [0.05, 0.02], "dy": [-0.03, 0.1]}}
            run["builtins"] = {"FrontFacing": [source.randrange(2)]}
        else:
            expect["builtins"] = {"Position": self.expected(False, [0] * 4)}
        return run | {"expect": expect}

    def case(self) -> Json:
        with tempfile.NamedTemporaryFile() as module:
            command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.2", "--stdin", "-S", self.stage]
            command += ["-o", module.name]
            if subprocess.run(command, input=self.text, text=True, stdout=sys.stderr, check=False).returncode:
                sys.exit(f"{self.path} is not valid GLSL")
            spirv = base64.b64encode(Path(module.name).read_bytes()).decode()
        source = random.Random(self.path.name)
        runs = [self.run(source) for _ in range(RUNS)]
        return {"name": self.path.name, "stage": self.stage, "spirv": spirv, "needs": self.drivers, "runs": runs}

    def program(self) -> dict[str, str]:
        """With the other stage that OpenGL needs, which keeps every varying alive."""
        if self.stage == "comp":
            return {"comp": self.text}
        is_vertex = self.stage == "vert"
        lines, body = [self.text.splitlines()[0], "precision highp float; precision highp int;"], ""
        for at, flat, integer, name in self.ports("out" if is_vertex else "in"):
            lines.append(f"layout(location = {at}) {flat}{'in' if is_vertex else 'out'} {integer}vec4 {name};")
            if is_vertex:
                body += f"sum += vec4({name}) * gl_FragCoord.x * {at}.5;"
            else:
                lines.append(f"layout(location = {at}) in {integer}vec4 given_{name};")
                body += f"{name} = given_{name};"
        start = "out vec4 sum; void main() { sum = vec4(0);" if is_vertex else "void main() { gl_Position = vec4(1);"
        return {self.stage: self.text, "frag" if is_vertex else "vert": "\n".join([*lines, start, body, "}"])}


def witnesses() -> Iterator[Witness]:
    return map(Witness, sorted(Path(__file__).with_name("witnesses").iterdir()))


def launch(peers: Path, chip: str, witness: Witness) -> str:
    """The listings of a draw with desktop OpenGL, which takes a process of its own."""
    with tempfile.TemporaryDirectory() as name:
        stages, log = witness.program(), Path(name, "log")
        files = [Path(name, f"witness.{stage}") for stage in ("vert", "frag")]
        for file in files:
            file.write_text(stages[file.suffix[1:]])
        command = [peers / "ir3/registers", "--gpu", chip, "--log", log, *files]
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
        return log.read_text()


def compile_all(peers: Path, chip: str, folder: Path) -> None:
    """Saves code and listings as the peers' `compile --save` does."""
    sys.dont_write_bytecode = True
    sys.path += [str(peers), str(peers / "ir3")]
    peer = importlib.import_module("peer")
    folder.mkdir(parents=True, exist_ok=True)
    with peer.Gallium(chip) as mesa:
        mesa.variables |= VARIABLES
        for witness in (witness for witness in witnesses() if chip in witness.drivers):
            heading = {"vert": "VERT", "frag": "FRAG", "comp": "CL"}[witness.stage] + " shader GLSL"
            if witness.text.startswith(VERSION):
                listing = next(it for it in mesa.compile(witness.program()) if heading in it.before[0])
                code = mesa.binary(listing)
            else:
                texts = re.split(r"(?m)^(?=Native code)", launch(peers, chip, witness))
                listing = peer.Listing([text for text in texts if heading in text][-1])
                code = b"".join(word.to_bytes(8, "little") for word in mesa.assemble("\n".join(listing.instructions)))
            saved = folder / witness.path.name
            Path(f"{saved}.spv.bin").write_bytes(code)
            Path(f"{saved}.spv.ir3").write_text("\n".join([*listing.before, *listing.instructions, *listing.after]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("cases", help="print the cases, with their drivers as `needs`")
    compiling = commands.add_parser("compile", help="save the code that Mesa makes for a chip")
    compiling.add_argument("peers", type=Path)
    compiling.add_argument("chip")
    compiling.add_argument("folder", type=Path)
    options = parser.parse_args()
    if options.command == "cases":
        for witness in witnesses():
            print(json.dumps(witness.case()))
    else:
        compile_all(options.peers, options.chip, options.folder)


if __name__ == "__main__":
    main()
