"""What the tests of the environments share: the host's answers, and an emulator that is connected to nothing."""

import argparse
import struct
import subprocess
import tempfile
from pathlib import Path

from .environments import Environment
from .kernels import Kernel
from .library import cargo
from .tools import ROOT, output

EXAMPLE_SHADER = ROOT / "examples/shaders/mandelbrot.frag.spv"
# Far more than a run takes. It turns a hang into a failure.
QEMU_SECONDS = 300
# Guard zones around each allocation turn an overrun into a warning. On a busy host, the timer's self-test would fail.
KERNEL_OPTIONS = "loglevel=3 panic=-1 oops=panic no_timer_check slub_debug=Z,kmalloc-*"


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


def boot(kernel: Kernel, guest: Path, *arguments: str) -> str:
    """Runs `init` with the folder `guest` as the root, and gives what the console shows."""
    initramfs = guest.with_name("initramfs")
    names = "\n".join(str(path.relative_to(guest)) for path in sorted(guest.rglob("*")))
    command: list[str | Path] = ["cpio", "--quiet", "--create", "--format=newc", "--file", initramfs]
    subprocess.run(command, cwd=guest, input=names, text=True, check=True)
    # The kernel gives what follows the dashes to the first program.
    quoted = " ".join(f'"{argument}"' for argument in arguments)
    words = f"console={kernel.port.console} {KERNEL_OPTIONS} {kernel.options} -- {quoted}"
    machine = f"{kernel.port.emulator} -smp 2 -m 1024"
    run = qemu(machine, "-kernel", kernel.image, "-initrd", initramfs, "-append", words)
    return (run.stdout + run.stderr).decode(errors="replace")
