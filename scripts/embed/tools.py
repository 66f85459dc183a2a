"""Running other programs, and ending a script with a plain message when one fails."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILDS = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "kshade")

# The name of a check, and what it found wrong.
Verdict = tuple[str, list[str]]

# The Debian package of each tool that is not named after its package.
PACKAGES = {
    "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
    "ar": "binutils",
    "arm-linux-gnueabihf-gcc": "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross",
    "busybox": "busybox-static",
    "cbindgen": "cbindgen-web",
    "cc": "gcc libc6-dev",
    "glslangValidator": "glslang-tools",
    "llvm-nm-22": "llvm-22",
    "pkg-config": "pkgconf",
    "qemu-aarch64": "qemu-user",
    "qemu-system-aarch64": "qemu-system-arm",
    "qemu-system-riscv32": "qemu-system-misc",
    "qemu-system-x86_64": "qemu-system-x86",
    "x86_64-linux-gnu-gcc": "gcc libc6-dev",
}
OTHER_SOURCES = {"cargo": "install Rust with rustup", "defmt-print": "run `cargo install --locked defmt-print@1.2.0`"}


def require(*tools: str) -> None:
    """Ends the script, before its slow work, with the way to get each tool that is missing."""

    def remedy(tool: str) -> str:
        return OTHER_SOURCES.get(tool, f"on Debian, run `apt-get install {PACKAGES.get(tool, tool)}`")

    if missing := [tool for tool in tools if not shutil.which(tool)]:
        sys.exit("\n".join(f"{sys.argv[0]}: {tool} is missing; {remedy(tool)}" for tool in missing))


def output(*command: str | Path, cwd: Path = ROOT, **variables: str) -> str:
    """What a command prints. It runs in the checkout by default, so that rustup picks the project's toolchain."""
    return subprocess.check_output(command, cwd=cwd, env=os.environ | variables, text=True)


@functools.cache
def toolchain_folder() -> Path:
    return Path(output("rustc", "--print=target-libdir").strip()).parent


def link(*arguments: str | Path) -> None:
    """Rust's own linker, like its objcopy, knows every architecture, so a build needs no cross tools."""
    output(toolchain_folder() / "bin/rust-lld", "-flavor", "gnu", *arguments)


def objcopy(*arguments: str | Path) -> None:
    llvm = toolchain_folder().parent.parent
    output(toolchain_folder() / "bin/rust-objcopy", *arguments, LD_LIBRARY_PATH=str(llvm))


def report(verdicts: Iterable[Verdict]) -> None:
    """Prints the faults and the tally, and exits."""
    passed = failed = 0
    for name, faults in verdicts:
        if faults:
            print(f"FAILED {name}", *faults, sep="\n  ")
        passed, failed = passed + (not faults), failed + bool(faults)
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0 or passed == 0)


def run_script(main: Callable[[], None]) -> None:
    try:
        main()
    except subprocess.CalledProcessError as error:
        command = " ".join(Path(word).name for word in error.cmd[:3])
        sys.exit(f"{sys.argv[0]}: `{command} ...` failed with status {error.returncode}")
    except subprocess.TimeoutExpired as error:
        sys.exit(f"{sys.argv[0]}: {error.cmd[0]} did not finish in {error.timeout:.0f} s")
    except OSError as error:
        sys.exit(f"{sys.argv[0]}: {error}")
