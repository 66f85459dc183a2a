"""Running other programs, and ending a script with a plain message when one fails."""

import functools
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILDS = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "kshade")

# The name of a check, and what it found wrong.
Verdict = tuple[str, list[str]]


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
