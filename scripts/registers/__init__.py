"""How scripts/check-registers reads Mesa's launches. Each family has a module with its `Peer`."""

import argparse
import runpy
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Write(NamedTuple):
    mask: int
    value: int


class Launch(NamedTuple):
    """What a `registers` tool printed, and the packets that it saved."""

    table: str
    stream: str


class Described(NamedTuple):
    """A descriptor in Mesa's stream, and what it describes."""

    name: str
    # For tests/peers/describe.rs: {"view": {...}} or {"sampler": {...}}, with Mesa's own address.
    subject: dict[str, Any]
    words: list[int]
    # Which of our words they stand for: "words", "texture_words" or "levels".
    part: str = "words"


@dataclass(frozen=True)
class Job:
    chip: str
    pipeline: str
    options: argparse.Namespace
    kshade_options: list[str]

    @property
    def target(self) -> str:
        return self.chip.partition("-")[0]

    @property
    def is_compute(self) -> bool:
        return len(self.options.files) == 1

    def __str__(self) -> str:
        return f"{self.chip} {self.pipeline}"


@dataclass
class Sides:
    """Both compilers' state for one job."""

    job: Job
    mesa: Launch
    # All that `kshade pipeline` printed.
    result: dict[str, Any]
    # Our stream.
    commands: list[int]
    writes: dict[int, Write] = field(default_factory=dict)

    @property
    def stages(self) -> list[Any]:
        return list(self.result["stages"])


class Peer:
    """A family's `registers` tool, which also knows Mesa's names for the registers and their fields."""

    folder: str

    def __init__(self, data: Path) -> None:
        self.path = data / "peers" / self.folder / "registers"
        sys.path.insert(0, str(self.path.parent))
        self.tool = runpy.run_path(str(self.path))

    def chip_option(self, target: str) -> list[str]:
        raise NotImplementedError

    def names(self, job: Job) -> Any:
        raise NotImplementedError

    def is_vulkan(self, job: Job) -> bool:
        return bool(job.options.driver == "turnip")

    def own_launch(self, job: Job, files: list[Path], folder: Path) -> Launch | None:
        """Mesa's launch of a job that the tool does not take, from a probe of the family's own."""
        return None

    def state(self, sides: Sides) -> dict[int, int]:
        rows = (line.split("\t") for line in sides.mesa.table.splitlines()[1:])
        return {int(row[0], 16): int(row[1], 16) for row in rows}

    def has_stream(self, job: Job) -> bool:
        """Where the library writes none, the results' own registers are compared."""
        return True

    def our_writes(self, sides: Sides) -> dict[int, Write]:
        """What `sides.commands` leaves in the registers at the launch."""
        return {write["offset"]: Write(write["mask"], write["value"]) for write in sides.result["register_writes"]}

    def more_findings(self, sides: Sides) -> Iterator[str]:
        return iter(())

    def descriptors(self, sides: Sides) -> Iterator[Described]:
        """Those that are bound at Mesa's launch."""
        return iter(())

    def more_descriptors(self, target: str, folder: Path) -> Iterator[Described]:
        """Those of a probe of the family's own, which may keep its files in `folder`."""
        return iter(())

    def name_of(self, target: str) -> str:
        return next(str(name) for name, ours in self.tool["TARGETS"].items() if ours == target)
