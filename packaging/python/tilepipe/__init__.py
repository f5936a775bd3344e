"""A Vulkan driver that draws on the CPU. Programs also need the Khronos loader, such as Debian's libvulkan1.

PYTEST_DONT_REWRITE: pytest would otherwise warn if this is imported before it starts.
"""

import os
from pathlib import Path

__all__ = ["manifest", "select"]


def manifest() -> Path:
    """The path of the driver's manifest, for VK_DRIVER_FILES."""
    return Path(__file__).resolve().with_name("tilepipe_icd.json")


def select() -> None:
    """Makes tilepipe the only Vulkan driver of this process and its children. Call it before Vulkan is first used."""
    path = str(manifest())
    if os.pathsep in path:
        raise RuntimeError(f"the Vulkan loader would split {path} at its {os.pathsep!r}; install tilepipe elsewhere")
    # Loaders before 1.3.207 know only the second name.
    os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = path
    for name in ("VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"):
        os.environ.pop(name, None)
