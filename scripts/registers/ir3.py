"""The launches of Turnip and of Freedreno on Adreno."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from . import Described, Job, Peer, Sides, Write, ir3_probe

WHOLE = 0xFFFFFFFF


class Freedreno(Peer):
    folder = "ir3"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.register_names = cache(self.tool["names"].registers)

    def chip_option(self, target: str) -> list[str]:
        return ["--gpu", target]

    def names(self, job: Job) -> Any:
        return self.register_names(int(job.target[1]))

    def has_stream(self, job: Job) -> bool:
        return job.is_compute or job.target >= "a6"

    def our_writes(self, sides: Sides) -> dict[int, Write]:
        if not sides.commands:
            return {it["offset"]: Write(it["mask"], it["value"]) for it in sides.result["register_writes"]}
        processor = self.tool["Processor"](int(sides.job.target[1]))
        if not any(step.is_wanted_launch for step in processor.run(tuple(sides.commands), "")):
            raise RuntimeError(f"our stream for {sides.job} launches nothing")
        return {offset: Write(WHOLE, value) for offset, value in processor.registers.items()}

    def more_descriptors(self, target: str, folder: Path) -> Iterator[Described]:
        # An a618 has the descriptors of an a630.
        return iter(()) if target == "a618" else ir3_probe.described(self.tool, target, folder)
