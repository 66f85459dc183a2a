"""The places where the library runs, and how it is compiled for each."""

from dataclasses import dataclass
from typing import Literal

# Without jump tables, the stack proof can follow every branch. It reads the frames that the compiler records.
COMMON_FLAGS = ("-Cjump-tables=n", "-Zemit-stack-sizes", "-Csymbol-mangling-version=v0")
SIZE_FLAGS = (
    "--cfg=kshade_small",
    # Without this, even an iterator's steps stay out of line, which costs much time and saves little.
    "-Cllvm-args=-inline-threshold=20 -inlinehint-threshold=25",
    # Order the blocks for short jumps, and keep branches that are shorter than a select.
    "-Cllvm-args=-apply-ext-tsp-for-size -split-spill-mode=size",
    "-Cllvm-args=-phi-node-folding-threshold=0 -two-entry-phi-node-folding-threshold=1 -bonus-inst-threshold=0",
    # Its fragments borrow their caller's frame, which the stack proof does not follow.
    "-Cllvm-args=-enable-machine-outliner=never",
)
# `memcpy` and `memset` are then one string instruction each, not three. Every x86-64 has them.
# rustc calls the feature unstable, in a warning that only the last flag silences.
STRING_MOVES = ("-Ctarget-feature=+ermsb", "-Awarnings")


@dataclass(frozen=True)
class Environment:
    name: str
    description: str
    target: str
    own_flags: tuple[str, ...] = ()
    optimize: Literal["size", "speed"] = "size"

    @property
    def flags(self) -> tuple[str, ...]:
        return COMMON_FLAGS + self.own_flags + (SIZE_FLAGS if self.optimize == "size" else ())

    @property
    def opt_level(self) -> str:
        # At level z, Thumb code makes repeated calls through a register, which the stack proof cannot follow.
        return "3" if self.optimize == "speed" else "s" if self.architecture == "thumbv7em" else "z"

    @property
    def is_linux_module(self) -> bool:
        return self.name.startswith(LINUX.name)

    @property
    def architecture(self) -> str:
        return self.target.partition("-")[0]


# A soft-float target serves programs too: the C API passes no float, and no result depends on the caller's FPU mode.
HOST = Environment(
    "host",
    "a program or shared library on x86-64 Linux",
    "x86_64-unknown-none",
    ("-Crelocation-model=pic", "-Ccode-model=small", "-Zplt=yes", "-Zcf-protection=branch", *STRING_MOVES),
    optimize="speed",
)
# The module loader knows no GOT, and objtool insists on the kernel's thunks for each return and indirect call. The
# kernel keeps its stack aligned to 8 bytes only. To track the depth of calls, it writes over 16 NOPs before each function.
LINUX = Environment(
    "linux",
    "a module of an x86-64 Linux kernel",
    "x86_64-unknown-none",
    (
        "-Crelocation-model=static",
        "-Zplt=yes",
        "-Zretpoline-external-thunk",
        "-Zfunction-return=thunk-extern",
        "-Zcf-protection=branch",
        "-Zllvm-module-flag=override-stack-alignment:u32:8:error",
        "-Zpatchable-function-entry=16,16",
        *STRING_MOVES,
    ),
    optimize="speed",
)
# The kernel unwinds by frame records, keeps its shadow stack in x18, signs return addresses and guards its pages.
LINUX_ARM64 = Environment(
    "linux-arm64",
    "a module of an arm64 Linux kernel",
    "aarch64-unknown-none-softfloat",
    ("-Cforce-frame-pointers=yes", "-Zfixed-x18", "-Zbranch-protection=bti,pac-ret"),
    optimize="speed",
)
# This kernel unwinds by the ABI's tables.
LINUX_ARM = Environment(
    "linux-arm",
    "a module of a 32-bit Linux kernel on ARMv7-A",
    "armv7a-none-eabi",
    ("-Cforce-unwind-tables=yes",),
    optimize="speed",
)
# Kernels keep their shadow stack or their per-CPU data in x18.
AARCH64 = Environment("aarch64", "bare metal, without FP or SIMD", "aarch64-unknown-none-softfloat", ("-Zfixed-x18",))
CORTEX_M = Environment("cortex-m", "Cortex-M4 and M7, with the soft-float ABI", "thumbv7em-none-eabi")
RV32 = Environment("rv32", "RV32IMAC, with the ilp32 ABI", "riscv32imac-unknown-none-elf")

ENVIRONMENTS = {it.name: it for it in (HOST, LINUX, LINUX_ARM64, LINUX_ARM, AARCH64, CORTEX_M, RV32)}
