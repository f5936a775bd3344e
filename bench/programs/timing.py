"""Times a program's frames, and leaves its figures and its last result in the working folder."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

# A script imports this module before its program, whose start then counts.
IMPORTED_AT = time.perf_counter()
SECONDS = 3


def report(frame: Callable[[], ArrayLike], start: float = IMPORTED_AT) -> None:
    """Prints the milliseconds from `start` to the first frame, and those of the median later one."""
    frame()
    first = time.perf_counter() - start
    result = np.array(frame())
    times: list[float] = []
    while len(times) < 2 or sum(times) < SECONDS:
        began = time.perf_counter()
        frame()
        times.append(time.perf_counter() - began)
    if result.dtype == np.uint8:
        Image.fromarray(result[..., :3]).save("result.png")
    else:
        Path("result.json").write_text(json.dumps(result.ravel().tolist()))
    print("RESULT", json.dumps({"frame": 1e3 * float(np.median(times)), "first": 1e3 * first}), flush=True)
    # Some of these programs crash while they exit, on any driver.
    os._exit(0)
