"""Run as a script: kills a training run at each of its file operations in turn, and lets it resume.

Runs are forked, so that torch is imported once. Prints the file that each run was about to touch.
"""

import os
import signal
import sys
from functools import partial
from itertools import count
from pathlib import Path

from indoor3d.training import train_recipe
from indoor3d_core.errors import InputError
from indoor3d_core.settings import Settings
from indoor3d_core.training import checkpoint
from indoor3d_core.training.recipe import read_stages

EVENTS = ("open", "os.rename", "os.remove", "os.rmdir")


def kill_at(moment, folder):
    seen = count()

    def hook(event, arguments):
        if event in EVENTS and str(folder) in str(arguments[0]) and next(seen) == moment:
            print(event, Path(arguments[0]).relative_to(folder), flush=True)
            if event == "open" and "drafts" in str(arguments[0]) and Path(arguments[0]).is_file():
                os.truncate(arguments[0], 100)  # as if the kill had come while it was written
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def main(recipe, root):
    checkpoint.SECONDS = 0
    train = partial(
        train_recipe, read_stages(recipe, {})[""], settings=Settings(device="cpu", engine="torch", threads=1)
    )
    train(root / "unbroken" / "model.safetensors")
    for moment in count():
        out = root / f"killed-{moment}" / "model.safetensors"
        if not (child := os.fork()):
            kill_at(moment, out.parent)
            train(out)
            os._exit(0)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
            return
        try:
            train(out)
        except InputError as error:  # the kill came when nothing but an empty folder was left to remove
            assert "exists already" in str(error)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
