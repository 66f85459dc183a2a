"""Nouveau's launches on Tesla."""

import importlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from embed.tools import ROOT

from . import Described, Job, Launch, Peer, Sides, Write
from .nv50_subjects import ARRAY_BUFFER, FLOAT, FRAGMENT, STATIC_DRAW, VERTEX, Subject, Subjects, gl

# Of the 2D class, through which Mesa uploads headers and samplers: the table's address, the byte in it, and the words.
DST_ADDRESS_LOW, SIFC_DST_X, SIFC_DATA = 0x224, 0x854, 0x860
TSC_ADDRESS_LOW, TIC_ADDRESS_LOW, BIND_TSC, BIND_TIC, LAUNCH, GLOBAL = 0x230, 0x2C8, 0x3C0, 0x3C4, 0x368, 0x400
VERTEX_END_GL = 0x15E0
# VERTEX_ARRAY_ATTRIB, FETCH, START and LIMIT of the first array.
VERTEX_ARRAY = (0x1AC0, 0x900, 0x904, 0x908, 0x1080, 0x1084)
ENTRY_BYTES = 32
WHOLE = 0xFFFFFFFF
# As OpenGL numbers them.
SHADER_TYPES = {".vert": VERTEX, ".geom": 0x8DD9, ".frag": FRAGMENT}
PRIMITIVES = {"points": 0, "lines": 1, "triangles": 4, "lines_adjacency": 10, "triangles_adjacency": 12}
FEEDBACK_BUFFER, CLIP_DISTANCE, PROGRAM_POINT_SIZE = 0x8C8E, 0x3000, 0x8642
# The size of the buffers that `kshade pipeline` makes up.
FEEDBACK_BYTES = 4096
GP_BIND_TSC = 0x144C


class Nouveau(Peer):
    """The table mixes the methods of two classes, so the state is replayed from the packets."""

    folder = "nv50"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.tool["BIND_TSC"]["geom"] = (self.tool["ENGINE_3D"], GP_BIND_TSC)
        self.method_names = cache(self.tool["method_names"])

    def chip_option(self, target: str) -> list[str]:
        return ["--chipset", self.name_of(target)]

    def engine(self, job: Job) -> int:
        return int(self.tool["ENGINE_COMPUTE" if job.is_compute else "ENGINE_3D"])

    def names(self, job: Job) -> Any:
        return self.method_names(self.engine(job))

    def parse(self, words: Iterable[int]) -> list[Any]:
        return list(self.tool["nouveau"].packets("".join(f"\t{word:#010x}\n" for word in words)))

    def packets(self, sides: Sides) -> list[Any]:
        lines = sides.mesa.stream.splitlines()
        return self.parse(int(word, 16) for line in lines for word in line.partition("\t")[0].split())

    def replay(self, job: Job, packets: list[Any]) -> dict[int, int]:
        return dict(write for packet in packets if packet.engine == self.engine(job) for write in packet.writes())

    def state(self, sides: Sides) -> dict[int, int]:
        return self.replay(sides.job, self.packets(sides))

    def our_writes(self, sides: Sides) -> dict[int, Write]:
        packets = self.parse(sides.commands)
        # What follows a draw ends its transform feedback.
        end = (self.engine(sides.job), VERTEX_END_GL)
        draws = [at for at, it in enumerate(packets) if (it.engine, it.method) == end]
        packets = packets[: draws[-1] + 1] if draws and not sides.job.is_compute else packets
        return {at: Write(WHOLE, value) for at, value in self.replay(sides.job, packets).items()}

    def more_findings(self, sides: Sides) -> Iterator[str]:
        resources = {
            stage["stage"]: [(it["binding"]["kind"], it["binding"]["count"]) for it in stage["resources"]]
            for stage in sides.stages
        }
        compiled = importlib.import_module("launch").Compiled(resources=resources)
        for row in self.tool["binding_differences"](self.packets(sides), compiled):
            yield f"differs {row.field.replace(' ', '-')} mesa={row.mesa} ours={row.kshade} {sides.job}"

    def dump(self, target: str, calls: list[str], path: Path) -> str:
        """The push buffers that Mesa makes of these OpenGL calls."""
        host, nouveau = self.tool["host"], self.tool["nouveau"]
        root = host.mesa("amd64")
        flags = host.link_flags(root, "x86_64", "libEGL.so.1")
        program = host.build(ROOT / "tests/peers/nv50/calls.c", root, "gcc", *flags)
        variables = nouveau.variables(root, self.name_of(target)) | nouveau.dump_to(path)
        variables["MESA_GL_VERSION_OVERRIDE"] += "COMPAT"
        done = host.run(*host.on_shim(root, "nouveau", program), given="\n".join([*calls, ""]), variables=variables)
        if done.returncode:
            sys.exit(f"Mesa ended with status {done.returncode}: {done.stderr}")
        return path.read_text()

    def own_launch(self, job: Job, files: list[Path], folder: Path) -> Launch | None:
        """The tool takes no geometry shader, and binds no buffer for transform feedback."""
        macros = dict(macro.partition("=")[::2] for macro in job.options.macros)
        if not {"INPUT", "CAPTURE"} & macros.keys():
            return None
        calls = [*Subjects.set_up(), gl("VertexAttribPointer", 0, 4, FLOAT, 0, 16, 0)]
        calls += [f"file {SHADER_TYPES[file.suffix]} {file}" for file in files] + ["link"]
        calls += [gl("Enable", CLIP_DISTANCE + at) for at in range(int(job.options.clip or 0))]
        calls += [gl("Enable", PROGRAM_POINT_SIZE)] * ("SIZED" in macros)
        drawn = macros.get("INPUT", "points" if job.options.points else "triangles")
        if "CAPTURE" in macros:
            calls += [gl("BindBuffer", ARRAY_BUFFER, 2), gl("BufferData", ARRAY_BUFFER, FEEDBACK_BYTES, 0, STATIC_DRAW)]
            calls += [gl("BindBufferBase", FEEDBACK_BUFFER, at, 2) for at in range(int(macros["CAPTURE"]))]
            captured = re.sub("_strip.*|s,.*", "s", macros.get("OUTPUT", drawn))
            calls += [gl("BeginTransformFeedback", PRIMITIVES[captured])]
        calls += [gl("DrawArrays", PRIMITIVES[drawn], 0, self.tool["COUNT"])]
        dump = self.dump(job.target, calls, folder / f"{job.chip}-{job.pipeline}.dump")
        packets = self.tool["up_to_launch"](dump, defaultdict(dict))
        return Launch("", "".join(" ".join(f"{word:08x}" for word in it.words) + "\n" for it in packets))

    def more_descriptors(self, target: str, folder: Path) -> Iterator[Described]:
        subjects, nouveau = Subjects(is_g80=target == "nv50").all(), self.tool["nouveau"]
        calls = Subjects.set_up() + [call for subject in subjects for call in subject.calls]
        launches = {(nouveau.ENGINE_COMPUTE, LAUNCH), (nouveau.ENGINE_3D, VERTEX_END_GL)}
        state: dict[int, dict[int, int]] = {engine: {} for engine in range(8)}
        uploads: dict[int, list[int]] = {}
        waiting = iter(subjects)
        for packet in nouveau.packets(self.dump(target, calls, folder / f"{target}.dump")):
            methods = state[packet.engine]
            methods.update(packet.writes())
            if (packet.engine, packet.method) == (nouveau.ENGINE_2D, SIFC_DATA):
                uploads[methods[DST_ADDRESS_LOW] + methods[SIFC_DST_X]] = list(packet.words[1:])
            elif (packet.engine, packet.method) in launches:
                yield bound(next(waiting), methods, uploads)
        if unlaunched := next(waiting, None):
            sys.exit(f"Mesa made fewer launches than there are subjects, up to {unlaunched.name}")


def bound(subject: Subject, methods: dict[int, int], uploads: dict[int, list[int]]) -> Described:
    """The subject's descriptor at its launch."""
    view = subject.description.get("view")
    if view is None:
        words = uploads[methods[TSC_ADDRESS_LOW] + ENTRY_BYTES * (methods[BIND_TSC] >> 12)]
        return Described(subject.name, subject.description, words)
    if view["kind"] == "VertexBuffer":
        words = [methods[method] for method in VERTEX_ARRAY]
        high, low = words[2:4]
    elif view["kind"].startswith("Storage"):
        words = [methods[GLOBAL + 4 * index] for index in range(5)]
        high, low = words[:2]
    else:
        words = uploads[methods[TIC_ADDRESS_LOW] + ENTRY_BYTES * (methods[BIND_TIC] >> 9)]
        high, low = words[2] & 0xFF, words[1]
    return Described(subject.name, {"view": view | {"address": high << 32 | low}}, words)
