"""What the scripts share that have a peer compile a whole chain of stages. They find it through PYTHONPATH."""

import functools
import importlib.machinery
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from typing import Any


@functools.cache
def assembled(stage: str, text: str) -> bytes:
    with tempfile.NamedTemporaryFile() as module:
        command = ["glslangValidator", "--quiet", "--target-env", "vulkan1.1", "--stdin", "-S", stage]
        subprocess.run([*command, "-o", module.name], input=text, text=True, stdout=sys.stderr, check=True)
        return Path(module.name).read_bytes()


def load_tool(script: Path) -> Any:
    """A peer's `compile` script, as a module."""
    sys.dont_write_bytecode = True
    sys.path.append(str(script.parent))
    tool = types.ModuleType("compile")
    tool.__file__ = str(script)
    importlib.machinery.SourceFileLoader(tool.__name__, tool.__file__).exec_module(tool)
    return tool
