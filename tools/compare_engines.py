"""Times a model from received messages to boxes on several engines, taking turns within one run.

python -m tools.compare_engines FRAME_FOLDERS --model tr3d-sunrgbd --engines numba spconv
"""

import argparse
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import indoor3d
from indoor3d_core.io.bag_types import make_message
from indoor3d_core.io.frame_folder import find_frame_folders, read_frame_folder
from indoor3d_core.models.detector import Detector
from indoor3d_core.progress import with_progress
from indoor3d_core.sensors.assembler import FrameAssembler
from indoor3d_core.sensors.encode import frame_messages
from indoor3d_core.sensors.headers import SECOND
from tools.command import run_tool

TURN = 10
"""Frames that one engine gets in a row, so that its weights are in the cache as they would be in a node."""


def milliseconds(detector: Detector, messages: list[tuple[str, Any]]) -> float:
    assembler = FrameAssembler(detector.settings, detector.uses_image, detector.uses_point_colours, lambda _: None)
    start = perf_counter()
    captures = [each for role, message in messages if role in assembler.roles for each in assembler.add(role, message)]
    (capture,) = captures + assembler.flush()
    detector.detect(capture.frame())
    return 1000 * (perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("frames", type=Path)
    parser.add_argument("--model", default="tr3d-sunrgbd")
    parser.add_argument("--engines", nargs="+", default=["numba", "spconv"])
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    settings = {"device": "cpu", "precision": arguments.precision, "threads": arguments.threads}
    detectors = [indoor3d.load(arguments.model, engine=engine, **settings) for engine in arguments.engines]
    for detector in detectors:
        detector.warm_up()
    folders = find_frame_folders(arguments.frames)
    times: list[list[float]] = [[] for _ in detectors]
    for first in with_progress(range(0, len(folders), TURN), "Timing"):
        turn = [frame_messages(make_message, read_frame_folder(each), SECOND) for each in folders[first : first + TURN]]
        for detector, record in zip(detectors, times, strict=True):
            record += [milliseconds(detector, messages) for messages in turn]
    for detector, record in zip(detectors, times, strict=True):
        print(
            f"{detector.runs_on}: median {np.median(record):.1f} ms, 99% {np.percentile(record, 99):.1f} ms,"
            f" {sum(record) / sum(times[0]):.2f} times the first's total over {len(record)} frames"
        )


if __name__ == "__main__":
    run_tool(main)
