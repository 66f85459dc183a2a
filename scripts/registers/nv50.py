"""Nouveau's launches on Tesla."""

import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from . import Job, Peer, Sides


class Nouveau(Peer):
    """The table mixes the methods of two classes, so the state is replayed from the packets."""

    folder = "nv50"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.method_names = cache(self.tool["method_names"])

    def chip_option(self, target: str) -> list[str]:
        return ["--chipset", self.name_of(target)]

    def engine(self, job: Job) -> int:
        return int(self.tool["ENGINE_COMPUTE" if job.is_compute else "ENGINE_3D"])

    def names(self, job: Job) -> Any:
        return self.method_names(self.engine(job))

    def packets(self, sides: Sides) -> list[Any]:
        words = (word for line in sides.mesa.stream.splitlines() for word in line.partition("\t")[0].split())
        return list(self.tool["nouveau"].packets("".join(f"\t0x{word}\n" for word in words)))

    def state(self, sides: Sides) -> dict[int, int]:
        packets = (packet for packet in self.packets(sides) if packet.engine == self.engine(sides.job))
        return dict(write for packet in packets for write in packet.writes())

    def more_findings(self, sides: Sides) -> Iterator[str]:
        resources = {
            stage["stage"]: [(it["binding"]["kind"], it["binding"]["count"]) for it in stage["resources"]]
            for stage in sides.stages
        }
        compiled = importlib.import_module("launch").Compiled(resources=resources)
        for row in self.tool["binding_differences"](self.packets(sides), compiled):
            yield f"differs {row.field.replace(' ', '-')} mesa={row.mesa} ours={row.kshade} {sides.job}"
