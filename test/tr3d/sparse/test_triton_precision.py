"""What `precision: auto` does on a GPU, with the Triton engine's rounding imitated on the CPU."""

import numpy as np
import pytest
import torch
from tr3d.test_detector import score
from tr3d.test_golden import VARIANTS, Case

import indoor3d
from indoor3d import InputError
from tr3d_ros import detector as detector_module
from tr3d_ros.decoding import decode_boxes
from tr3d_ros.sparse.engine import Engine


class Rounding(Engine):
    """Keeps kernels and features in `dtype`, and sums in float32."""

    name = "triton"

    def freeze(self, kernel, bias):
        exact = Engine().freeze(kernel.to(self.dtype).float(), bias)

        def run(features, pairs, shortcut, relu):
            total = exact(features.to(self.dtype).float(), pairs, shortcut, False)
            return (total * (total > 0) if relu else total).to(self.dtype).float()

        return run


def imitate_triton(monkeypatch):
    monkeypatch.setattr(detector_module, "choose_engine", lambda _, __, dtype, ___, own: Rounding(own or dtype))


@pytest.mark.parametrize("variant", VARIANTS)
def test_float16_stays_close_to_the_official_numbers(reference, variant, monkeypatch):
    imitate_triton(monkeypatch)
    case = Case(reference, variant, Engine())
    assert "triton engine in fp16" in case.detector.runs_on
    with torch.no_grad():
        predictions, golden = case.network([case.scene()]), case.golden
    rows, boxes = golden["top_rows"], golden["top_boxes"]
    scores = predictions.logits[rows].sigmoid() - torch.from_numpy(golden["top_cls"]).sigmoid()
    errors = np.abs(decode_boxes(predictions.locations, predictions.regression)[rows, :6].numpy() - boxes[:, :6])
    assert scores.abs().max() < 0.001
    assert errors[:, :3].max() < 0.005 and (errors[:, 3:] / boxes[:, 3:6]).max() < 0.01


def test_float16_keeps_the_shipped_models_score(rendered_frames, monkeypatch):
    exact = score(indoor3d.load("tr3d-lite", device="cpu", precision="fp32"), rendered_frames)
    imitate_triton(monkeypatch)
    rounded = indoor3d.load("tr3d-lite", device="cpu")
    assert score(rounded, rendered_frames) == pytest.approx(exact, abs=0.3)
    assert "fp16" in rounded.runs_on


def overflowing(precision):
    """Return tr3d-lite with the same boxes, but a layer whose outputs are a million times as large."""
    detector = indoor3d.load("tr3d-lite", device="cpu", precision=precision)
    block = detector.network.layers[0][0]
    for tensor in (block.first.norm.weight, block.first.norm.bias):
        tensor.data *= 1e6
    block.second.kernel.data /= 1e6
    return detector


def test_an_overflow_is_noticed_and_auto_leaves_float16(rendered_frames, monkeypatch, caplog):
    frame = max(rendered_frames, key=lambda each: len(each.labels))
    expected = indoor3d.load("tr3d-lite", device="cpu").detect(frame)
    imitate_triton(monkeypatch)
    detector = overflowing("auto")
    assert detector.detect(frame).classes[:1] == expected.classes[:1] != ()
    assert "fp16" not in detector.runs_on and "beyond what fp16 holds" in caplog.text
    with pytest.raises(InputError, match="Set precision to auto or fp32"):
        overflowing("fp16").detect(frame)
