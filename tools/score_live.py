"""Plays labelled frame folders into a live tr3d_node, one at a time, and prints its mAP."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from indoor3d_core.errors import InputError
from indoor3d_core.evaluation.average_precision import LOWEST_SCORE, Evaluation
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.io.frame_folder import find_frame_folders, read_frame_folder
from indoor3d_core.progress import with_progress
from indoor3d_core.settings import Settings
from tools.command import run_tool
from tools.live_node import LiveNode
from tools.player import play_frames


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.score_live", description=__doc__)
    parser.add_argument("folder", type=Path, help="a frame folder, or a folder of them")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--input", choices=("depth", "points"), default="depth", help="how the frames are published")
    options = parser.parse_args()
    folders, evaluation = find_frame_folders(options.folder), Evaluation()
    with LiveNode({"model": options.model, "input": options.input, "score_threshold": LOWEST_SCORE}) as node:
        node.connect()
        results = play_frames(node, _labelled_frames(folders), as_cloud=options.input == "points")
        for frame, boxes in with_progress(results, "Playing", len(folders)):
            evaluation.add(frame, boxes)
    summary = evaluation.summary()
    print(
        f"{options.model}, live {options.input}, {summary['frames']} frames: "
        f"mAP@0.25 {summary['map_25']:.2f}, mAP@0.5 {summary['map_50']:.2f}"
    )


def _labelled_frames(folders: list[Path]) -> Iterator[Frame]:
    for folder in folders:
        frame = read_frame_folder(folder)
        if frame.labels is None or frame.level_from_frame is None:
            raise InputError(f"{folder} has no boxes or no gravity in its frame.json, but scoring needs both.")
        yield frame


if __name__ == "__main__":
    run_tool(main)
