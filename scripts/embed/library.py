"""Builds the library for an environment.

Cargo's archive holds hundreds of the compiler's own routines, `memcpy` among them, which would clash with an embedder's.
So it is linked into one object that keeps only what the API needs, and shows no other name.
"""

import argparse
import json
import re
import shutil
import tempfile
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from .environments import ENVIRONMENTS, Environment
from .tools import BUILDS, ROOT, link, objcopy, output

HEADER = ROOT / "include/kshade.h"
MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text())
FEATURES: tuple[str, ...] = tuple(name for name in MANIFEST["features"]["default"] if name != "cli")
FAMILIES = ("gfx10", "ir3", "nv50")
FRONT_ENDS = ("spirv", "tgsi", "builder")
# Off by default, since it needs a logger from the firmware.
LOGGING = "defmt"
EXTRAS = (*(name for name in FEATURES if name not in FRONT_ENDS + FAMILIES), LOGGING)

# A module pays for each section. Kbuild's own note about the code's properties is the one that counts.
MODULE_LAYOUT = """SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) }
    .ARM.extab : { *(.ARM.extab .ARM.extab.*) }
    /DISCARD/ : { *(.note.gnu.property) }
}"""
KBUILD = """\
# Include this in a module's Kbuild file, and add kshade.o to the module's objects.
kshade-folder := $(dir $(lastword $(MAKEFILE_LIST)))
ccflags-y += -I$(kshade-folder)

# Kbuild's own rule for a shipped object skips objtool, which on x86 writes the unwind tables and lists the return sites.
quiet_cmd_kshade = OBJTOOL $@
      cmd_kshade = cp $< $@ $(cmd_objtool)
targets += kshade.o
$(obj)/kshade.o: $(kshade-folder)kshade.prelinked FORCE
\t$(call if_changed,kshade)
"""
PKG_CONFIG = """\
prefix=${{pcfiledir}}/../..

Name: kshade
Description: {description}
Version: {version}
Cflags: -I${{prefix}}/include
Libs: -L${{prefix}}/lib -lkshade
"""


def parse_features(text: str) -> tuple[str, ...]:
    names = text.lower().replace(",", " ").split()
    known = (*FEATURES, LOGGING)
    choices = f"the front ends are {', '.join(FRONT_ENDS)}, the families are {', '.join(FAMILIES)}"
    choices += f", and the extras are {', '.join(EXTRAS)}"
    if unknown := [name for name in names if name not in known]:
        raise argparse.ArgumentTypeError(f"{unknown[0]} is not a choice: {choices}")
    if set(names).isdisjoint(FRONT_ENDS) or set(names).isdisjoint(FAMILIES):
        raise argparse.ArgumentTypeError(f"name at least one front end and one family: {choices}")
    return tuple(name for name in known if name in names)


def add_build_options(parser: argparse.ArgumentParser) -> None:
    text = f"front ends, families and extras ({', '.join(EXTRAS)}); by default {','.join(FEATURES)}"
    parser.add_argument("--features", type=parse_features, default=FEATURES, help=text)
    text = "by default speed for host and the Linux modules, and otherwise size"
    parser.add_argument("--optimize", choices=["size", "speed"], help=text)


def environment_for(name: str, options: argparse.Namespace) -> Environment:
    return replace(ENVIRONMENTS[name], optimize=options.optimize or ENVIRONMENTS[name].optimize)


def declared_functions() -> set[str]:
    return set(re.findall(r"\b(kshade_\w+)\(", re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.DOTALL)))


def cargo(environment: Environment, *arguments: str, package: Path = ROOT, **variables: str) -> dict[str, Path]:
    """Runs a cross build, and gives each crate's file. All builds for one environment share their `core`."""
    command: list[str | Path] = [ROOT / "scripts/with-rust-src", "cargo", *arguments, "--quiet", "--locked"]
    command += ["--profile=embed", f"--target={environment.target}", "--message-format=json-render-diagnostics"]
    command += ["--target-dir", BUILDS / "cross" / f"{environment.name}-{environment.optimize}"]
    variables["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(environment.flags)
    variables["CARGO_PROFILE_EMBED_OPT_LEVEL"] = environment.opt_level
    messages = map(json.loads, output(*command, cwd=package, **variables).splitlines())
    return {it["target"]["name"]: Path(it["filenames"][0]) for it in messages if it["reason"] == "compiler-artifact"}


def prelink(environment: Environment, archive: Path, exports: set[str], result: Path) -> None:
    """Makes one object of those of `exports` that the archive has, and all that they need."""
    roots = [f"--undefined={name}" for name in sorted(exports)]
    link("--relocatable", "--gc-sections", "--unique", *roots, archive, "-o", result)
    unused = [".llvmbc", ".llvmcmd", ".llvm_addrsig", ".comment"]
    # The firmware's own defmt states the log's version, and a decoder refuses a second statement.
    unused += [".defmt.end"]
    if environment.is_linux_module:
        # The kernel has its own unwinders, and would take the padding before each function for a place to trace.
        unused += ["*.eh_frame", "*__patchable_function_entries"]
    edits = [f"--remove-section={name}" for name in unused]
    edits += [f"--{edit}-symbol={name}" for name in exports for edit in ("keep-global", "strip-unneeded")]
    # The labels of that padding would look like functions.
    objcopy("--strip-debug", "--wildcard", "--strip-unneeded-symbol=.Ltmp*", *edits, result)


@dataclass(frozen=True)
class Library:
    environment: Environment
    features: tuple[str, ...]
    crates: dict[str, Path]

    @classmethod
    def build(cls, environment: Environment, features: tuple[str, ...], **variables: str) -> "Library":
        arguments = ["rustc", "--lib", "--crate-type=staticlib", "-Zbuild-std=core"]
        arguments += ["--no-default-features", f"--features=rt,{','.join(features)}"]
        return cls(environment, features, cargo(environment, *arguments, package=ROOT, **variables))

    def write_object(self, path: Path) -> None:
        prelink(self.environment, self.crates["kshade"], declared_functions(), path)

    def install(self, folder: Path) -> None:
        """Writes what an embedder needs. Nothing in `folder` changes until all of it is ready."""
        with tempfile.TemporaryDirectory() as scratch:
            code, staged = Path(scratch, "kshade.o"), Path(scratch, "staged")
            staged.mkdir()
            self.write_object(code)
            objcopy("--remove-section=*.stack_sizes", code)
            (self.stage_for_kbuild if self.environment.is_linux_module else self.stage_archive)(code, staged)
            shutil.copytree(staged, folder, dirs_exist_ok=True)

    def stage_for_kbuild(self, code: Path, folder: Path) -> None:
        layout = code.with_name("layout.ld")
        layout.write_text(MODULE_LAYOUT)
        # Not named *.o, which `make clean` would delete.
        link("--relocatable", "--script", layout, code, "-o", folder / "kshade.prelinked")
        (folder / "kshade.mk").write_text(KBUILD)
        shutil.copyfile(HEADER, folder / HEADER.name)

    def stage_archive(self, code: Path, folder: Path) -> None:
        (folder / "lib/pkgconfig").mkdir(parents=True)
        (folder / "include").mkdir()
        output("ar", "rcsD", folder / "lib/libkshade.a", code)
        (folder / "lib/pkgconfig/kshade.pc").write_text(PKG_CONFIG.format(**MANIFEST["package"]))
        shutil.copyfile(HEADER, folder / "include" / HEADER.name)
