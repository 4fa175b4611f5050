"""`make demo`: plays a bag over DDS into tr3d_node, prints what it finds and animates its boxes."""

import argparse
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rclpy.serialization import deserialize_message

from indoor3d.commands.options import topics_by_role
from indoor3d_core.errors import InputError
from indoor3d_core.geometry.boxes import Boxes
from indoor3d_core.geometry.frame import Frame
from indoor3d_core.geometry.transforms import Array
from indoor3d_core.io.bag_reader import Bag
from indoor3d_core.io.bag_topics import choose_topics
from indoor3d_core.io.bag_writer import write_bag
from indoor3d_core.io.pictures import draw_boxes, write_animation
from indoor3d_core.ros.messages import message_class
from indoor3d_core.sensors.calibration import is_rectified
from indoor3d_core.sensors.headers import SECOND
from indoor3d_core.settings import Settings
from indoor3d_core.synth.assets import load_assets
from indoor3d_core.synth.paths import LAP_SECONDS, render_path
from indoor3d_core.synth.views import ViewOptions
from tools.command import run_tool
from tools.live_node import LiveNode
from tools.player import RecordingPlayer

ROOM, SEED, RATE = "bedroom", 1, 5.0
MOST_PICTURES, WIDEST_PICTURE = 200, 640
"""These bound the animation of a long recording."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.demo", description=__doc__)
    parser.add_argument("bag", nargs="?", type=Path, help="a ROS 1 or ROS 2 bag; without one, a room is rendered")
    parser.add_argument("--model", default="tr3d-lite")
    parser.add_argument("--topic", action="append", default=[], metavar="ROLE=NAME", help="picks one of a bag's topics")
    parser.add_argument("--out", type=Path, default=Path("demo"), help="the folder to write to")
    options = parser.parse_args()
    path = options.bag.expanduser() if options.bag else render_bag(options.out / "room")
    with Bag(path) as bag:
        topics = choose_topics(bag, given=topics_by_role(options.topic), notify=print)
        topics.pop("labels", None)
        play(bag, topics, options.model, options.out / "demo.gif")


def render_bag(path: Path) -> Path:
    print(f"Rendering a room into the bag {path}.")
    shutil.rmtree(path, ignore_errors=True)
    options = ViewOptions(depth_size=(320, 240), colour_size=(480, 360))
    write_bag(path, render_path(load_assets(furniture=False), SEED, round(LAP_SECONDS * RATE), options, RATE, ROOM))
    return path


def play(bag: Bag, topics: Mapping[str, str], model: str, animation: Path) -> None:
    lead = "depth" if "depth" in topics else "points"
    print(f"Starting tr3d_node with {model}. The first start compiles its kernels, which takes a while.")
    suffixes = {role: _suffix(bag, topics[role]) for role in ("image", "depth") if role in topics}
    with LiveNode({"model": model, "input": lead}, suffixes) as node:
        node.connect()
        print(f"Playing {', '.join(dict.fromkeys(topics.values()))} into it, on {node.status()['device']}.")
        player = RecordingPlayer(node, Settings(input=lead))
        step = ceil(bag.topics[topics[lead]].count / MOST_PICTURES)
        results = _printed(player.play(_messages(bag, topics)))
        shown = [(frame.stamp_ns, _picture(frame, boxes)) for frame, boxes in islice(results, 0, None, step)]
    for reason, count in player.skipped().items():
        print(f"Skipped {count} frames: {reason}.")
    stamps, pictures = zip(*shown, strict=True)
    period_s = np.median(np.diff(stamps)) / SECOND if len(stamps) > 1 else 1
    animation.unlink(missing_ok=True)
    write_animation(animation, pictures, 1 / np.clip(period_s, 0.03, 1))
    print(f"Wrote {animation}, with the boxes that the node published.")


def _suffix(bag: Bag, topic: str) -> str:
    """Return an ending from which the node learns what the recorded topic's name and type say."""
    compressed = bag.topics[topic].type.endswith("CompressedImage")
    return ("/image_rect" if is_rectified(topic) else "") + ("/compressed" if compressed else "")


def _messages(bag: Bag, topics: Mapping[str, str]) -> Iterator[tuple[str, str, Any]]:
    # Static TF is latched on a robot, but a recorder may have received it after the first images.
    static = islice(bag.serialised({role: topics[role] for role in topics.keys() & {"tf_static"}}), 100)
    for role, topic, _, data in chain(list(static), bag.serialised(topics)):
        typename = bag.topics[topic].type
        try:
            yield role, topic, deserialize_message(data, message_class(typename))
        except (RuntimeError, UnicodeError) as error:
            raise InputError(f"A message on {topic} in {bag.path} is no valid {typename}. Copy it again.") from error


def _printed(results: Iterable[tuple[Frame, Boxes]]) -> Iterator[tuple[Frame, Boxes]]:
    """Pass results on, printing each frame's objects and, at the end, a summary."""
    frames, seen = 0, Counter[str]()
    for frames, (frame, boxes) in enumerate(results, start=1):
        found = ", ".join(f"{name} {score:.2f}" for name, score in zip(boxes.classes, boxes.scores, strict=True))
        print(f"frame {frames:4d}: {found or 'nothing'}")
        seen.update(set(boxes.classes))
        yield frame, boxes
    summary = ", ".join(f"{name} in {count}" for name, count in seen.most_common())
    print(f"The node answered {frames} frames. It found {summary or 'nothing'}.")


def _picture(frame: Frame, boxes: Boxes) -> Array:
    picture = draw_boxes(frame, boxes)
    scale = min(1.0, WIDEST_PICTURE / picture.shape[1])
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


if __name__ == "__main__":
    run_tool(main)
