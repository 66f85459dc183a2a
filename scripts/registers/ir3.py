"""The launches of Turnip and of Freedreno on Adreno."""

from functools import cache
from pathlib import Path
from typing import Any

from . import Job, Peer


class Freedreno(Peer):
    folder = "ir3"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.register_names = cache(self.tool["names"].registers)

    def chip_option(self, target: str) -> list[str]:
        return ["--gpu", target]

    def names(self, job: Job) -> Any:
        return self.register_names(int(job.target[1]))
