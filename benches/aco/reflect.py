"""Reads from SPIR-V what a Vulkan pipeline must be told, and writes the vertex shader that a control shader needs."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

MAGIC = 0x07230203
MEMORY_MODEL, ENTRY_POINT, EXECUTION_MODE, CAPABILITY = 14, 15, 16, 17
VOID, INT, FLOAT, VECTOR, MATRIX, IMAGE, SAMPLER, SAMPLED_IMAGE = 19, 21, 22, 23, 24, 25, 26, 27
ARRAY, RUNTIME_ARRAY, STRUCT, POINTER, FUNCTION_TYPE = 28, 29, 30, 32, 33
CONSTANT, SPEC_CONSTANT, FUNCTION, FUNCTION_END, VARIABLE, LOAD, STORE = 43, 50, 54, 56, 59, 61, 62
DECORATE, LABEL, RETURN = 71, 248, 253
BUFFER_BLOCK, BUILT_IN, LOCATION, COMPONENT, BINDING, DESCRIPTOR_SET = 3, 11, 30, 31, 33, 34
INPUT, OUTPUT, STORAGE_BUFFER = 1, 3, 12
OUTPUT_VERTICES, MULTIVIEW, DIM_BUFFER, DIM_SUBPASS, WITHOUT_SAMPLER = 26, 4439, 5, 6, 2
STAGES = {0: "vert", 1: "tesc", 2: "tese", 4: "frag", 5: "comp"}
UNSIZED_LENGTH = 64

# What a location holds: "uint", "int" or "float", and how many.
Slot = tuple[str, int]


class Unsupported(Exception):
    pass


class Module:
    """The first entry point of a little-endian module."""

    def __init__(self, path: Path) -> None:
        self.path, self.stage, self.entry, self.output_vertices, self.multiview = path, "", "", 0, False
        self.types: dict[int, tuple[int, ...]] = {}
        self.constants: dict[int, int] = {}
        self.decorations: dict[int, dict[int, int]] = defaultdict(dict)
        # The id, the storage class and the pointee.
        self.variables: list[tuple[int, int, int]] = []
        data = path.read_bytes()
        words = struct.unpack_from(f"<{len(data) // 4}I", data)
        if words[:1] != (MAGIC,):
            raise Unsupported("not little-endian SPIR-V")
        at = 5
        while at < len(words):
            length, op = divmod(words[at], 1 << 16)
            self._read(op, words[at + 1 : at + length])
            at += max(length, 1)
        if not self.stage:
            raise Unsupported("no vertex, tessellation, fragment or compute entry point")

    def _read(self, op: int, args: tuple[int, ...]) -> None:
        if op == ENTRY_POINT and not self.stage:
            self.stage = STAGES.get(args[0], "")
            self.entry = struct.pack(f"<{len(args) - 2}I", *args[2:]).split(b"\0")[0].decode()
        elif op == CAPABILITY:
            self.multiview |= args[0] == MULTIVIEW
        elif op == EXECUTION_MODE and args[1] == OUTPUT_VERTICES:
            self.output_vertices = args[2]
        elif op == DECORATE:
            self.decorations[args[0]][args[1]] = args[-1]
        elif VOID <= op <= POINTER:
            self.types[args[0]] = (op, *args[1:])
        elif op in (CONSTANT, SPEC_CONSTANT):
            self.constants[args[1]] = args[2]
        elif op == VARIABLE:
            self.variables.append((args[1], args[2], self.types[args[0]][2]))

    def _length(self, array: tuple[int, ...]) -> int:
        return self.constants.get(array[2], UNSIZED_LENGTH) if array[0] == ARRAY else UNSIZED_LENGTH

    def _kind(self, storage: int, type_id: int) -> str:
        if type_id not in self.types:
            raise Unsupported("a kind of descriptor that is not handled")
        own = self.types[type_id]
        if own[0] == STRUCT:
            is_storage = storage == STORAGE_BUFFER or BUFFER_BLOCK in self.decorations[type_id]
            return "storage buffer" if is_storage else "uniform buffer"
        if own[0] == SAMPLER:
            return "sampler"
        image = self.types[own[1]] if own[0] == SAMPLED_IMAGE else own
        if image[2] == DIM_BUFFER:
            return "storage texels" if image[6] == WITHOUT_SAMPLER else "uniform texels"
        if image[2] == DIM_SUBPASS:
            return "input attachment"
        if own[0] == SAMPLED_IMAGE:
            return "texture and sampler"
        return "storage image" if image[6] == WITHOUT_SAMPLER else "texture"

    def descriptors(self) -> Iterator[tuple[tuple[int, int], str, int]]:
        """The set and binding, the kind and the array length of each."""
        for variable, storage, pointee in self.variables:
            decorations, length, type_id = self.decorations[variable], 1, pointee
            if BINDING in decorations:
                while (array := self.types.get(type_id, (VOID,)))[0] in (ARRAY, RUNTIME_ARRAY):
                    length, type_id = length * self._length(array), array[1]
                yield (decorations.get(DESCRIPTOR_SET, 0), decorations[BINDING]), self._kind(storage, type_id), length

    def _slots(self, type_id: int) -> list[Slot]:
        own = self.types[type_id]
        if own[0] == STRUCT:
            return [slot for member in own[1:] for slot in self._slots(member)]
        if own[0] in (ARRAY, MATRIX):
            return self._slots(own[1]) * (own[2] if own[0] == MATRIX else self._length(own))
        scalar, components = (self.types[own[1]], own[2]) if own[0] == VECTOR else (own, 1)
        if scalar[1] == 64:
            raise Unsupported("64-bit inputs and outputs are not handled")
        return [("float" if scalar[0] == FLOAT else "int" if scalar[2] else "uint", components)]

    def locations(self, wanted: int) -> dict[int, Slot]:
        """Those of the INPUT or the OUTPUT interface."""
        found: dict[int, Slot] = {}
        for variable, storage, pointee in self.variables:
            decorations = self.decorations[variable]
            if storage == wanted and LOCATION in decorations:
                of_one_vertex = self.types[pointee][1] if self.stage == "tesc" else pointee
                for location, (scalar, components) in enumerate(self._slots(of_one_vertex), decorations[LOCATION]):
                    end = decorations.get(COMPONENT, 0) + components
                    found[location] = scalar, max(end, found.get(location, (scalar, 0))[1])
        return found


def pass_through_vertex_shader(locations: dict[int, Slot]) -> bytes:
    """Copies each attribute to the varying of its number, and the first free one to the position."""
    ids = count(1)
    main, void, signature, label = (next(ids) for _ in range(4))
    declarations: list[tuple[int, ...]] = [(VOID, void), (FUNCTION_TYPE, signature, void)]
    notes: list[tuple[int, ...]] = []
    body: list[tuple[int, ...]] = []
    interface: list[int] = []
    known: dict[tuple[int, ...], int] = {}

    def declare(*type_words: int) -> int:
        if type_words not in known:
            known[type_words] = next(ids)
            declarations.append((type_words[0], known[type_words], *type_words[1:]))
        return known[type_words]

    position = next(location for location in count() if location not in locations)
    for location, (scalar, components) in {**locations, position: ("float", 4)}.items():
        type_id = declare(FLOAT, 32) if scalar == "float" else declare(INT, 32, int(scalar == "int"))
        type_id = declare(VECTOR, type_id, components) if components > 1 else type_id
        source, target, value = next(ids), next(ids), next(ids)
        for variable, storage in (source, INPUT), (target, OUTPUT):
            declarations.append((VARIABLE, declare(POINTER, storage, type_id), variable, storage))
        notes.append((DECORATE, source, LOCATION, location))
        notes.append(
            (DECORATE, target, BUILT_IN, 0) if location == position else (DECORATE, target, LOCATION, location)
        )
        body += [(LOAD, type_id, value, source), (STORE, target, value)]
        interface += [source, target]

    entry = (ENTRY_POINT, 0, main, *struct.unpack("<2I", b"main\0\0\0\0"), *interface)
    function = [(FUNCTION, void, main, 0, signature), (LABEL, label), *body, (RETURN,), (FUNCTION_END,)]
    words = [MAGIC, 0x10000, 0, next(ids), 0]
    for op, *args in [(CAPABILITY, 1), (MEMORY_MODEL, 0, 1), entry, *notes, *declarations, *function]:
        words += [(len(args) + 1) << 16 | op, *args]
    return struct.pack(f"<{len(words)}I", *words)
