"""What the tests of the environments share: the host's answers, and an emulator that is connected to nothing."""

import argparse
import struct
import subprocess
import tempfile
from pathlib import Path

from .environments import Environment
from .library import cargo
from .tools import ROOT, output

EXAMPLE_SHADER = ROOT / "examples/shaders/mandelbrot.frag.spv"
# Far more than a run takes. It turns a hang into a failure.
QEMU_SECONDS = 300


def add_shaders_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shaders", nargs="?", type=Path, help="a folder of at least 200 shaders; by default, our own")


def write_records(path: Path, features: tuple[str, ...], shaders: Path | None) -> None:
    """tests/environments/record describes the file."""
    folder = [shaders.resolve()] if shaders else []
    output("cargo", "run", "--quiet", "--locked", "--example=record", "--", path, ",".join(features), *folder)


def example_code(*command: str | Path, scratch_bytes: int = 0) -> list[str]:
    """The words of the example shader on gfx1010, in hex, from a `kshade` command: by default the checkout's."""
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code")
        arguments = ["compile", str(EXAMPLE_SHADER), "--target=gfx1010", "--emit=bin", "-o", str(code)]
        arguments.append(f"--max-scratch={scratch_bytes}")
        output(*(command or ("cargo", "run", "--quiet", "--locked", "--")), *arguments)
        return [f"{word:08x}" for (word,) in struct.iter_unpack("<I", code.read_bytes())]


def build_package(folder: str, environment: Environment, *arguments: str, **variables: str) -> dict[str, Path]:
    """It builds for no host, so this is also where clippy sees it."""
    variables["RUSTC_WORKSPACE_WRAPPER"] = "clippy-driver"
    return cargo(environment, "build", *arguments, package=ROOT / folder, **variables)


def unless(holds: object, fault: str) -> list[str]:
    return [] if holds else [fault]


def qemu(machine: str, *arguments: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[bytes]:
    """`machine` is an architecture and its options. The guest has no network, and its console is the output."""
    command: list[str | Path] = [*f"qemu-system-{machine}".split(), "-accel", "tcg", "-no-reboot", "-nic", "none"]
    command += ["-display", "none", "-monitor", "none", "-serial", "stdio", *arguments]
    return subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, timeout=QEMU_SECONDS, check=False
    )
