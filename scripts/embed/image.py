"""Reads an object's machine code into a call graph, with the size of each frame."""

import json
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .tools import link, objcopy, output


@dataclass(frozen=True)
class Architecture:
    """Patterns for instructions, as LLVM prints them."""

    word_bytes: int
    # The extensions that the disassembler must know, in order to show what should not be there.
    extensions: str
    call: str
    jump: str
    indirect: str
    floating_point: str


ARM_CONDITION = "(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
ARCHITECTURES = {
    "x86_64": Architecture(
        word_bytes=8,
        extensions="",
        call=r"call",
        jump=r"j",
        indirect=r"(notrack )?(call|jmp)\w* \*",
        floating_point=r".*%([xyzt]?mm\d|st\b|k\d)|f|emms|v?(ld|st)mxcsr|vzero|x(save|rstor)",
    ),
    "aarch64": Architecture(
        word_bytes=8,
        extensions="+all",
        call=r"bl ",
        jump=r"(b|b\.\w+|[ct]bn?z) ",
        indirect=r"bl?r(?!k)",
        floating_point=r".* (\{ )?([bhsdqvzp]\d+|FPCR|FPSR)\b",
    ),
    "thumbv7em": Architecture(
        word_bytes=4,
        extensions="+fp-armv8",
        call=rf"bl{ARM_CONDITION} ",
        jump=rf"(b{ARM_CONDITION}(\.w)?|cbn?z) ",
        indirect=r"blx|bx\w* (?!lr)|tb[bh]|\S+ pc, (?!\[sp\])",
        floating_point=r"v",
    ),
    "armv7a": Architecture(
        word_bytes=4,
        extensions="+neon,+fp-armv8",
        call=rf"bl{ARM_CONDITION} ",
        jump=rf"b{ARM_CONDITION} ",
        indirect=r"blx|bx\w* (?!lr)|\S+ pc, (?!\[sp\]|lr$)|ldm\w* (?!sp).*pc\}",
        floating_point=r"v",
    ),
    "riscv32imac": Architecture(
        word_bytes=4,
        extensions="+f,+d,+v",
        call=r"jalr? ",
        jump=r"(jr?|b\w+) ",
        # A far branch goes through a register too, but its target is known and printed.
        indirect=r"j(al)?r [^<]*$",
        floating_point=r"f(?!ence)|v",
    ),
}


@dataclass(eq=False)
class Function:
    name: str
    instructions: list[str] = field(default_factory=list)
    # Each callee, and whether the frame is still there when it runs.
    callees: dict["Function", bool] = field(default_factory=dict)
    imports: set[str] = field(default_factory=set)
    frame: int | None = None


def x86_call_bytes(function: Function) -> int:
    """The return address, and the arguments that are pushed for a call, which LLVM does not count in a frame."""
    letters = {"pushq": "p", "popq": "o", "callq": "c"}
    steps = "".join(
        "s" if re.fullmatch(r"subq .*%rsp", text) else letters.get(text.split()[0], ".")
        for text in function.instructions
    )
    # The prologue's pushes come before it moves the stack pointer. A push and a pop are a short way to load a constant,
    # and reach no deeper than a call does.
    body = re.sub(r"^[^ps]*p*", "", steps.replace("po", ".."))
    arguments = max(part.count("p") for part in body.split("c"))
    realigns = any(re.fullmatch(r"andq .*%rsp", text) for text in function.instructions)
    return 8 * (1 + arguments + arguments % 2 + realigns + ("po" in steps and "c" not in steps))


def arm_assembly_frame(function: Function) -> int:
    """The ABI's division routines are written in assembly, so no frame is recorded. This adds up all that they take."""
    text = "\n".join(function.instructions)
    pushed = sum(4 * len(registers.split(",")) for registers in re.findall(r"push\S* \{(.*)\}", text))
    return pushed + sum(int(size, 0) for size in re.findall(r"sub\S* sp, (?:sp, )?#(\w+)", text))


def symbols(path: Path, *which: str) -> set[str]:
    return set(output("llvm-nm-22", "--quiet", "--just-symbol-name", *which, path).split())


class Image:
    """An object, linked with an empty function for each of its imports."""

    def __init__(self, code: Path, architecture: str) -> None:
        self.architecture = ARCHITECTURES[architecture]
        self.imports = symbols(code, "--undefined-only")
        self.exports = symbols(code, "--defined-only", "--extern-only")
        sections = json.loads(output("llvm-readobj-22", "--elf-output-style=JSON", "--sections", code))[0]["Sections"]
        self.sections = [entry["Section"] for entry in sections]
        with tempfile.TemporaryDirectory() as folder:
            elf, layout, frames = Path(folder, "image"), Path(folder, "layout.ld"), Path(folder, "frames")
            stubs = "".join(f"{name} = .; LONG(0);" for name in self.imports)
            code_first = ".text 0x10000 : { *(.text .text.*) } .imports : ALIGN(4) {" + stubs + "}"
            layout.write_text("SECTIONS {" + code_first + " .rodata : { *(.rodata .rodata.*) } }")
            link("--script", layout, "--entry=0", code, "-o", elf)
            objcopy(f"--dump-section=.stack_sizes={frames}", elf)
            by_address = self.read_code(elf)
            self.read_frames(frames.read_bytes(), by_address)
        self.functions = list(by_address.values())
        for function in self.functions:
            if architecture == "x86_64" and function.frame is not None:
                function.frame += x86_call_bytes(function)
            elif function.name.startswith("__aeabi_") and function.frame is None:
                function.frame = arm_assembly_frame(function)

    def read_code(self, elf: Path) -> dict[int, Function]:
        options = ["--disassemble", "--section=.text", "--no-show-raw-insn", f"--mattr={self.architecture.extensions}"]
        by_address: dict[int, Function] = {}
        by_symbol: dict[str, Function] = {}
        function = Function("")
        for line in output("llvm-objdump-22", *options, elf).splitlines():
            if instruction := re.fullmatch(r" *[0-9a-f]+:\s+(.*)", line):
                function.instructions.append(" ".join(instruction[1].split()))
            # Padding before the first function goes by the section's name.
            elif start := re.fullmatch(r"([0-9a-f]+) <(?!\.text>)(.*)>:", line):
                function = Function(start[2])
                assert function.name not in by_symbol, f"two functions are called {function.name}"
                by_address[int(start[1], 16)] = by_symbol[function.name] = function
        for function in by_address.values():
            self.find_callees(function, by_symbol)
        with tempfile.NamedTemporaryFile("w") as names:
            print(*by_symbol, sep="\n", file=names, flush=True)
            readable = output("llvm-cxxfilt-22", f"@{names.name}").splitlines()
        for function, name in zip(by_symbol.values(), readable, strict=True):
            function.name = name.partition(" (.")[0]
        return by_address

    def find_callees(self, caller: Function, by_symbol: dict[str, Function]) -> None:
        branch = re.compile(rf"(?:(?P<call>{self.architecture.call})|{self.architecture.jump}).*<(?P<to>[^+>]+)")
        for found in filter(None, map(branch.match, caller.instructions)):
            is_call, symbol = bool(found["call"]), found["to"]
            if symbol in self.imports:
                caller.imports.add(symbol)
            elif (callee := by_symbol[symbol]) is not caller or is_call:
                caller.callees[callee] = is_call or caller.callees.get(callee, False)

    def read_frames(self, table: bytes, by_address: dict[int, Function]) -> None:
        """Each entry is an address and a size in LEB128. The low bit of an address marks Thumb code."""
        entry = rb"(.{%d})([\x80-\xff]*.)" % self.architecture.word_bytes
        for address, size in re.findall(entry, table, re.DOTALL):
            start = int.from_bytes(address, "little")
            function = by_address.get(start) or by_address[start - 1]
            function.frame = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(size))

    def sizes_with(self, flag: str) -> list[tuple[str, int]]:
        """The name and size of each section that has a flag."""
        flagged = (it for it in self.sections if any(each["Name"] == flag for each in it["Flags"]["Flags"]))
        return [(it["Name"]["Name"], it["Size"]) for it in flagged]

    def loaded_bytes(self) -> int:
        return sum(size for _, size in self.sizes_with("SHF_ALLOC"))

    def deepest_calls(self) -> tuple[int, list[Function]]:
        """The most stack that a call can take, and the frames that are on it then."""
        known: dict[Function, tuple[int, list[Function]]] = {}

        def visit(function: Function, path: list[Function]) -> tuple[int, list[Function]]:
            if function in path:
                raise RecursionError(" > ".join(each.name for each in [*path[path.index(function) :], function]))
            if function not in known:
                frame = function.frame or 0
                choices = [(frame, [function])]
                for callee, is_call in function.callees.items():
                    size, frames = visit(callee, [*path, function])
                    choices.append((size + frame, [function, *frames]) if is_call else (size, frames))
                known[function] = max(choices, key=lambda choice: choice[0])
            return known[function]

        return max((visit(function, []) for function in self.functions), key=lambda choice: choice[0])
