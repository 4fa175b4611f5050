"""Plays labelled frame folders into a live node, one at a time, and prints its mAP."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from indoor3d_core.errors import InputError
from indoor3d_core.evaluation.average_precision import IOU_PERCENTS, LOWEST_SCORE, MONOCULAR_IOU_PERCENTS, Evaluation
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.io.frame_folder import find_frame_folders, read_frame_folder
from indoor3d_core.progress import with_progress
from indoor3d_core.settings import Settings
from tools.command import run_tool
from tools.live_node import LiveNode, node_for
from tools.player import play_frames


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.score_live", description=__doc__)
    parser.add_argument("folder", type=Path, help="a frame folder, or a folder of them")
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--input", choices=("depth", "points"), help="how frames reach tr3d_node; depth unless set")
    parser.add_argument("--gravity", choices=("auto", "estimate"), default="auto", help="the node's parameter")
    options = parser.parse_args()
    uses_depth = node_for(options.model).uses_depth
    if options.input and not uses_depth:
        raise InputError(f"--input is {options.input}, but {options.model} reads only images. Leave it out.")
    lead = options.input or ("depth" if uses_depth else "image")
    folders, evaluation = find_frame_folders(options.folder), Evaluation(monocular=not uses_depth)
    parameters = {"model": options.model, "gravity": options.gravity, "score_threshold": LOWEST_SCORE}
    with LiveNode(parameters | ({"input": lead} if uses_depth else {})) as node:
        node.connect()
        results = play_frames(node, _labelled_frames(folders, uses_depth), as_cloud=lead == "points")
        for frame, boxes in with_progress(results, "Playing", len(folders)):
            evaluation.add(frame, boxes)
    summary = evaluation.summary()
    percents = IOU_PERCENTS if uses_depth else MONOCULAR_IOU_PERCENTS
    scores = ", ".join(f"mAP@{percent / 100} {summary[f'map_{percent}']:.2f}" for percent in percents)
    print(f"{options.model}, live {lead}, {summary['frames']} frames: {scores}")


def _labelled_frames(folders: list[Path], uses_depth: bool) -> Iterator[Frame]:
    for folder in folders:
        frame = read_frame_folder(folder, depth=uses_depth)
        if frame.labels is None or frame.level_from_frame is None:
            raise InputError(f"{folder} has no boxes or no gravity in its frame.json, but scoring needs both.")
        yield frame


if __name__ == "__main__":
    run_tool(main)
