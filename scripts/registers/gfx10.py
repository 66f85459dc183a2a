"""RADV's launches on GFX10."""

from functools import cache
from pathlib import Path
from typing import Any

from . import Job, Peer


class Aco(Peer):
    folder = "aco"

    def __init__(self, data: Path) -> None:
        super().__init__(data)
        self.register_names = cache(self.tool["register_names"])

    def chip_option(self, target: str) -> list[str]:
        return ["--family", self.name_of(target)]

    def names(self, job: Job) -> Any:
        return self.register_names(self.name_of(job.target))

    def is_vulkan(self, job: Job) -> bool:
        return True
