"""Jobs for the sweep tests, in a module that workers can import."""

import os
import time
from pathlib import Path


def square(folder, seed, log, pause=0.0):
    folder.mkdir(parents=True, exist_ok=True)
    with Path(log).open("a") as file:
        print(seed, os.getpid(), file=file)
    time.sleep(pause)
    if seed == -1:
        raise ValueError("a negative seed")
    if seed == -2:
        os._exit(1)
    return {"square": seed**2, "pid": os.getpid()}
