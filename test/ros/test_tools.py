"""The demo and the live score, run as a user runs them."""

import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image

from indoor3d_core.evaluation.average_precision import LOWEST_SCORE, Evaluation
from indoor3d_core.io.bag_writer import write_bag
from indoor3d_core.io.frame_folder import read_frame_folder, write_frame_folder
from indoor3d_core.settings import Settings
from tools.live_node import ROOT
from tr3d_ros.detector import load_detector


def run(tool, *arguments):
    command = [sys.executable, "-m", f"tools.{tool}", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)


def test_the_demo_loses_no_frame_of_a_bag_without_tf(frames, tmp_path):
    # Without TF the first frames wait for gravity, and are then released together.
    bare = [
        replace(frame, level_from_frame=None, poses={}, stamp_ns=10**9 + i * 10**8) for i, frame in enumerate(frames)
    ]
    write_bag(tmp_path / "bag", bare)
    result = run("demo", tmp_path / "bag", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    assert f"answered {len(frames)} frames" in result.stdout
    with Image.open(tmp_path / "demo.gif") as animation:
        assert animation.n_frames == len(frames)


def test_the_demo_refuses_a_missing_bag_with_one_message(tmp_path):
    result = run("demo", tmp_path / "none.bag", "--out", tmp_path)
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert "none.bag" in message


def test_the_live_score_is_the_score_of_the_folders(frames, tmp_path):
    detector, evaluation = load_detector(Settings(model="tr3d-lite", score_threshold=LOWEST_SCORE)), Evaluation()
    for index, frame in enumerate(frames):
        write_frame_folder(frame, tmp_path / str(index))
        stored = read_frame_folder(tmp_path / str(index))
        evaluation.add(stored, detector.detect(stored))
    result = run("score_live", tmp_path, "--model", "tr3d-lite")
    assert result.returncode == 0, result.stderr
    live = float(result.stdout.partition("mAP@0.25 ")[2].partition(",")[0])
    assert live == pytest.approx(evaluation.summary()["map_25"], abs=0.01)
