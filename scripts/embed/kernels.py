"""Debian's kernels, each with its headers and the machine that QEMU boots it on.

They are unpacked into the cache. Installing them would change how this machine boots, and which architectures apt knows.
"""

import functools
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .environments import LINUX, LINUX_ARM, LINUX_ARM64, Environment
from .tools import CACHE, output


@dataclass(frozen=True)
class Port:
    """An architecture, by the names that each tool has for it."""

    environment: Environment
    debian: str
    flavour: str
    compiler_prefix: str
    emulator: str
    console: str


# The kernel tracks the depth of calls only on Intel's CPUs. The real cipher for return addresses is slow to emulate.
X86_64 = Port(LINUX, "amd64", "amd64", "x86_64-linux-gnu-", "x86_64 -cpu qemu64,vendor=GenuineIntel", "ttyS0")
ARM64 = Port(LINUX_ARM64, "arm64", "arm64", "aarch64-linux-gnu-", "aarch64 -M virt -cpu max,pauth-impdef=on", "ttyAMA0")
ARM = Port(LINUX_ARM, "armhf", "armmp", "arm-linux-gnueabihf-", "arm -M virt -cpu cortex-a15", "ttyAMA0")


@dataclass(frozen=True)
class Kernel:
    port: Port
    version: str
    # What turns a defence on, and what the kernel logs if it is on.
    options: str = ""
    defences: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.version}-{self.port.flavour}"

    @property
    def folder(self) -> Path:
        return CACHE / f"linux-{self.name}"

    @property
    def image(self) -> Path:
        return next(self.folder.glob("boot/vmlinuz-*"))

    @property
    def common_headers(self) -> Path:
        return next(self.folder.glob("usr/src/*-common"))

    @property
    def make_settings(self) -> list[str]:
        """Debian's own Makefile for this flavour names the common headers by an absolute path, so it cannot serve."""
        headers = next(self.folder.glob(f"usr/src/*-{self.port.flavour}"))
        # Type information for BPF would take another tool, or the kernel's own build tree.
        return [f"O={headers}", "CONFIG_DEBUG_INFO_BTF_MODULES="]

    @property
    def make(self) -> list[str | Path]:
        """The command that builds a module."""
        return ["make", "-C", self.common_headers, *self.make_settings]


KERNELS = {
    it.name: it
    for it in (
        Kernel(X86_64, "6.1"),
        Kernel(X86_64, "6.12", "spectre_v2=retpoline retbleed=stuff,force", ("RETBleed: Mitigation: Stuffing",)),
        Kernel(ARM64, "6.12", defences=("detected: Address authentication",)),
        Kernel(ARM, "6.12"),
    )
}
# Debian 12's own version, whose packages do not name it.
DEFAULT_VERSION = "6.1"


@functools.cache
def apt_options() -> list[str]:
    """With lists of our own, brought up to date, for the architectures of all the kernels."""
    state = CACHE / "apt"
    (state / "partial").mkdir(parents=True, exist_ok=True)
    options = ["-qq", f"-oDir::State::Lists={state}", f"-oDir::Cache={state}", "-oAcquire::Languages=none"]
    # Apt's own user cannot write to the cache.
    options.append("-oAPT::Sandbox::User=root")
    options += [f"-oAPT::Architectures::={name}" for name in sorted({it.port.debian for it in KERNELS.values()})]
    output("apt-get", *options, "update")
    return options


def download(package: str, folder: Path) -> Path:
    output("apt-get", *apt_options(), "download", package, cwd=folder)
    return next(folder.glob(f"{package.partition(':')[0]}_*.deb"))


def dependency(package: str, pattern: str) -> str:
    needs = output("apt-cache", *apt_options()[1:], "depends", package)
    return str(re.findall(rf"Depends: <?({pattern}[^:>\s]*)", needs)[0])


def fetch(kernel: Kernel) -> None:
    if kernel.folder.exists():
        return
    architecture = kernel.port.debian
    series = kernel.port.flavour if kernel.version == DEFAULT_VERSION else kernel.name
    headers = f"{dependency(f'linux-headers-{series}:{architecture}', 'linux-headers-')}:{architecture}"
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        folder, root = Path(scratch), Path(scratch, "root")
        # Kbuild's tools run here, so they are this machine's.
        for package in (headers, dependency(headers, "linux-headers-"), dependency(headers, "linux-kbuild-")):
            output("dpkg-deb", "--extract", download(package, folder), root)
        unpack: list[str | Path] = ["dpkg-deb", "--fsys-tarfile", download(headers.replace("headers", "image"), folder)]
        # The image comes before the thousands of modules, so the rest is left packed.
        with (
            subprocess.Popen(unpack, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as unpacking,
            tarfile.open(fileobj=unpacking.stdout, mode="r|") as archive,
        ):
            archive.extract(next(it for it in archive if it.name.startswith("./boot/vmlinuz-")), root, filter="data")
        root.rename(kernel.folder)
