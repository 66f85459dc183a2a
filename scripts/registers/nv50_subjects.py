"""The images, buffers and samplers whose descriptors are compared on Tesla, as OpenGL calls and as kshade's views."""

from collections.abc import Iterator
from typing import Any, NamedTuple

VERTEX, FRAGMENT, COMPUTE = 0x8B31, 0x8B30, 0x91B9
ARRAY_BUFFER, STORAGE_BUFFER, TEXTURE_BUFFER, STATIC_DRAW, READ_WRITE = 0x8892, 0x90D2, 0x8C2A, 0x88E4, 0x88BA
MAG_FILTER, MIN_FILTER, NEAREST, NEAREST_MIPMAP_NEAREST = 0x2800, 0x2801, 0x2600, 0x2700
WRAPS, SWIZZLE, RED, GREEN, BLUE = (0x2802, 0x2803, 0x8072), 0x8E42, 0x1903, 0x1904, 0x1905
MIN_LOD, MAX_LOD, LOD_BIAS, ANISOTROPY, COMPARE_MODE, COMPARE_FUNC = 0x813A, 0x813B, 0x8501, 0x84FE, 0x884C, 0x884D
DEPTH_MODE, COMPARE_TO_TEXTURE, NEVER, BGRA = 0x884B, 0x884E, 0x200, 0x80E1
FRAMEBUFFER, RENDERBUFFER, COLOR_ATTACHMENT = 0x8D40, 0x8D41, 0x8CE0
BUFFER_BYTES = 4000
# More than any image here takes.
IMAGE_BYTES = 1 << 20
# Mesa gives a taller image taller blocks.
WIDTH, HEIGHT = 20, 4

# Vulkan's number of a format, and OpenGL's.
FORMATS = {4: 0x8D62, 9: 0x8229, 10: 0x8F94, 13: 0x8232, 14: 0x8231, 15: 0x8FBD, 16: 0x822B, 17: 0x8F95, 20: 0x8238}
FORMATS |= {21: 0x8237, 37: 0x8058, 38: 0x8F97, 41: 0x8D7C, 42: 0x8D8E, 43: 0x8C43, 64: 0x8059, 68: 0x906F, 70: 0x822A}
FORMATS |= {71: 0x8F98, 74: 0x8234, 75: 0x8233, 76: 0x822D, 77: 0x822C, 78: 0x8F99, 81: 0x823A, 82: 0x8239, 83: 0x822F}
FORMATS |= {91: 0x805B, 92: 0x8F9B, 95: 0x8D76, 96: 0x8D88, 97: 0x881A, 98: 0x8236, 99: 0x8235, 100: 0x822E}
FORMATS |= {101: 0x823C, 102: 0x823B, 103: 0x8230, 107: 0x8D70, 108: 0x8D82, 109: 0x8814, 122: 0x8C3A, 124: 0x81A5}
FORMATS |= {126: 0x8CAC}
RGBA8, R32F, RGBA32F, DEPTH32 = 37, 100, 109, 126

BYTE, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, INT, UNSIGNED_INT, FLOAT = range(0x1400, 0x1407)
HALF, PACKED_10, PACKED_11 = 0x140B, 0x8368, 0x8C3B
# Vulkan's number of an attribute's format: its components, their type, and whether they stay integers.
ATTRIBUTES = {44: (BGRA, UNSIGNED_BYTE, False), 58: (BGRA, PACKED_10, False), 64: (4, PACKED_10, False)}
ATTRIBUTES |= {122: (3, PACKED_11, False)}
for firsts, unsigned, signed in ((9, 16, 37), UNSIGNED_BYTE, BYTE), ((70, 77, 91), UNSIGNED_SHORT, SHORT):
    for first, count in zip(firsts, (1, 2, 4), strict=True):
        ATTRIBUTES |= {first: (count, unsigned, False), first + 1: (count, signed, False)}
        ATTRIBUTES |= {first + 4: (count, unsigned, True), first + 5: (count, signed, True)}
ATTRIBUTES |= {76: (1, HALF, False), 83: (2, HALF, False), 97: (4, HALF, False)}
for count, first in enumerate((98, 101, 104, 107), 1):
    ATTRIBUTES |= {first: (count, UNSIGNED_INT, True), first + 1: (count, INT, True), first + 2: (count, FLOAT, False)}


class Shape(NamedTuple):
    name: str
    view_type: int
    target: int
    size: tuple[int, int, int]
    # As OpenGL takes it.
    sides: tuple[int, ...]
    levels: int = 2


PLANE = Shape("2D", 1, 0xDE1, (WIDTH, HEIGHT, 1), (WIDTH, HEIGHT))
PLANES = Shape("2DArray", 5, 0x8C1A, (WIDTH, HEIGHT, 3), (WIDTH, HEIGHT, 3))
CUBES = Shape("CubeArray", 6, 0x9009, (HEIGHT, HEIGHT, 12), (HEIGHT, HEIGHT, 12))
SHAPES = [
    Shape("1D", 0, 0xDE0, (WIDTH, 1, 1), (WIDTH,), levels=5),
    PLANE._replace(levels=1),
    Shape("3D", 2, 0x806F, (WIDTH, HEIGHT, 2), (WIDTH, HEIGHT, 2)),
    Shape("Cube", 3, 0x8513, (HEIGHT, HEIGHT, 6), (HEIGHT, HEIGHT)),
    Shape("1DArray", 4, 0x8C18, (WIDTH, 1, 7), (WIDTH, 7)),
    PLANES,
]
MULTISAMPLED = 0x9100


class Subject(NamedTuple):
    """The calls end with one launch, which has the subject in its first slot of that kind."""

    name: str
    calls: list[str]
    # A view that lacks its address, or a sampler.
    description: dict[str, Any]


def gl(name: str, *arguments: int) -> str:
    return " ".join([f"gl{name}", *map(str, arguments)])


def dispatch(declaration: str, statement: str) -> list[str]:
    text = f"layout(local_size_x = 1) in; {declaration}; void main() {{ {statement}; }}"
    return [f"shader {COMPUTE} {text}", "link", gl("DispatchCompute", 1, 1, 1)]


def reading(sampler: str) -> list[str]:
    """A buffer must be bound."""
    level = "" if sampler in ("Buffer", "2DMS") else ", 0"
    declarations = f"uniform sampler{sampler} image; layout(binding = 0) buffer Data {{ int size; }}"
    return dispatch(declarations, f"size = int(textureSize(image{level}))")


class Subjects:
    def __init__(self, is_g80: bool) -> None:
        self.is_g80, self.textures = is_g80, 0

    @staticmethod
    def set_up() -> list[str]:
        calls = [gl("BindBuffer", ARRAY_BUFFER, 1), gl("BufferData", ARRAY_BUFFER, BUFFER_BYTES, 0, STATIC_DRAW)]
        calls += [gl("BindBufferBase", STORAGE_BUFFER, 0, 1), gl("EnableVertexAttribArray", 0)]
        calls += [gl("BindRenderbufferEXT", RENDERBUFFER, 1), gl("RenderbufferStorage", RENDERBUFFER, 0x8058, 8, 8)]
        attach = gl("FramebufferRenderbuffer", FRAMEBUFFER, COLOR_ATTACHMENT, RENDERBUFFER, 1)
        return [*calls, gl("BindFramebufferEXT", FRAMEBUFFER, 1), attach]

    def new_texture(self, target: int) -> str:
        self.textures += 1
        return gl("BindTexture", target, self.textures)

    def image(self, shape: Shape, number: int, settings: dict[int, int]) -> tuple[list[str], dict[str, Any]]:
        calls = [self.new_texture(shape.target)]
        calls += [gl(f"TexStorage{len(shape.sides)}D", shape.target, shape.levels, FORMATS[number], *shape.sides)]
        settings = {MAG_FILTER: NEAREST, MIN_FILTER: NEAREST_MIPMAP_NEAREST, DEPTH_MODE: RED} | settings
        view = {"format": number, "view_type": shape.view_type, "size": shape.size, "levels": shape.levels}
        return calls + [gl("TexParameteri", shape.target, *it) for it in settings.items()], view | {
            "bytes": IMAGE_BYTES
        }

    def texture(self, name: str, shape: Shape, number: int, settings: dict[int, int], **more: object) -> Subject:
        calls, view = self.image(shape, number, settings)
        return Subject(name, calls + reading(shape.name), {"view": view | {"kind": "Texture"} | more})

    def sampled(self) -> Iterator[Subject]:
        for number in FORMATS:
            yield self.texture(f"format-{number}", PLANE, number, {})
        for shape in SHAPES + [CUBES] * (not self.is_g80):
            yield self.texture(f"texture-{shape.name}", shape, RGBA32F, {})
        swizzles = dict(enumerate((BLUE, 0, GREEN, 1), SWIZZLE))
        for number in (RGBA8, 41):
            yield self.texture(f"swizzled-{number}", PLANE, number, swizzles, swizzle=[5, 1, 4, 2])
        for samples in (2, 4, 8):
            calls = [self.new_texture(MULTISAMPLED)]
            calls += [gl("TexStorage2DMultisample", MULTISAMPLED, samples, FORMATS[RGBA8], WIDTH, 2, 1)]
            view = {"kind": "Texture", "format": RGBA8, "view_type": 1, "size": [WIDTH, 2, 1], "bytes": IMAGE_BYTES}
            yield Subject(f"samples-{samples}", calls + reading("2DMS"), {"view": view | {"samples": samples}})
        for number in (9, RGBA8, 98, RGBA32F):
            calls = [self.new_texture(TEXTURE_BUFFER), gl("TexBuffer", TEXTURE_BUFFER, FORMATS[number], 1)]
            view = {"kind": "UniformTexelBuffer", "format": number, "bytes": BUFFER_BYTES}
            yield Subject(f"texel-buffer-{number}", calls + reading("Buffer"), {"view": view})

    def stored(self) -> Iterator[Subject]:
        calls = dispatch("layout(binding = 0) buffer Data { int word; }", "word = 1")
        yield Subject("storage-buffer", calls, {"view": {"kind": "StorageBuffer", "bytes": BUFFER_BYTES}})
        for shape in (SHAPES[0], SHAPES[4], PLANE, PLANES):
            calls, view = self.image(shape._replace(levels=1), R32F, {})
            calls += [gl("BindImageTexture", 0, self.textures, 0, 1, 0, READ_WRITE, FORMATS[R32F])]
            place = "0" if len(shape.sides) == 1 else f"ivec{len(shape.sides)}(0)"
            calls += dispatch(f"layout(r32f) uniform image{shape.name} image", f"imageStore(image, {place}, vec4(1))")
            yield Subject(f"storage-{shape.name}", calls, {"view": view | {"kind": "StorageImage"}})

    def sampler(self, name: str, settings: dict[int, int], **fields: object) -> Subject:
        is_shadow = COMPARE_MODE in settings
        calls, _ = self.image(PLANE, DEPTH32 if is_shadow else RGBA8, settings)
        declarations = f"uniform sampler2D{'Shadow' * is_shadow} image; layout(binding = 0) buffer Data {{ float it; }}"
        calls += dispatch(declarations, f"it = float(textureLod(image, vec{2 + is_shadow}(it), 0))")
        return Subject(name, calls, {"sampler": {"max_lod": 1000 * 256} | fields})

    def samplers(self) -> Iterator[Subject]:
        for mode, wrap in enumerate((0x2901, 0x8370, 0x812F, 0x812D, 0x8743)):
            modes = [mode if axis == mode % 3 else 0 for axis in range(3)]
            yield self.sampler(f"wrap-{mode}", {WRAPS[mode % 3]: wrap}, address_modes=modes)
        for mag, least, mip in ((1, 0, 0), (0, 1, 0), (0, 0, 1)):
            settings = {MAG_FILTER: NEAREST + mag, MIN_FILTER: NEAREST_MIPMAP_NEAREST + least + 2 * mip}
            yield self.sampler(f"filter-{mag}{least}{mip}", settings, mag_filter=mag, min_filter=least, mipmap_mode=mip)
        for taps in (2, 3, 4, 8, 12, 16):
            yield self.sampler(f"anisotropy-{taps}", {ANISOTROPY: taps}, max_anisotropy=taps)
        for op in range(8):
            settings = {COMPARE_MODE: COMPARE_TO_TEXTURE, COMPARE_FUNC: NEVER + op}
            yield self.sampler(f"compare-{op}", settings, compare_enable=1, compare_op=op)
        yield self.sampler("levels", {MIN_LOD: 1, MAX_LOD: 3, LOD_BIAS: -2}, min_lod=256, max_lod=768, lod_bias=-512)

    def attributes(self) -> Iterator[Subject]:
        program = [f"shader {VERTEX} layout(location = 0) in vec4 it; void main() {{ gl_Position = it; }}"]
        program += [f"shader {FRAGMENT} out vec4 color; void main() {{ color = vec4(1); }}", "link"]
        for number, (count, kind, is_integer) in ATTRIBUTES.items():
            stride = 16 + number // 4 * 4
            pointer = (
                ("VertexAttribIPointer", [count, kind]) if is_integer else ("VertexAttribPointer", [count, kind, 1])
            )
            calls = [*program, gl(pointer[0], 0, *pointer[1], stride, 0), gl("DrawArrays", 0, 0, 1)]
            view = {"kind": "VertexBuffer", "format": number, "stride": stride, "bytes": BUFFER_BYTES}
            program = []
            yield Subject(f"attribute-{number}", calls, {"view": view})

    def all(self) -> list[Subject]:
        return [*self.sampled(), *self.stored(), *self.samplers(), *self.attributes()]
