"""Single operations against the official code's numbers."""

from functools import partial

import numpy as np
import pytest
import torch

from tr3d_ros.config import Tr3dConfig
from tr3d_ros.decoding import select_boxes
from tr3d_ros.loss import diou_loss, focal_loss
from tr3d_ros.network import Predictions
from tr3d_ros.sparse.grid import Grid
from tr3d_ros.sparse.keys import SCENE_SHIFT, pack

close = partial(torch.testing.assert_close, rtol=0, check_dtype=False)


def tensors(path):
    return {key: torch.from_numpy(value) for key, value in np.load(path).items()}


def sparse_tensor(golden, name, maps):
    coordinates = golden[f"{name}_coords"].long()
    keys, order = (pack(coordinates[:, 1:]) + (coordinates[:, 0] << SCENE_SHIFT)).sort()
    return Grid(keys, 2, maps), golden[f"{name}_feats"][order]


def test_sparse_operations(reference, engine):
    golden = tensors(reference / "sparse_ops.npz")
    grid, features = sparse_tensor(golden, "in", engine.maps)
    pooled = grid.max_pool(features)
    results = {"maxpool_k2_s2": (grid.parents, pooled)}
    for name, source, values, target, size in (
        ("conv_k3_s1", grid, features, grid, 3),
        ("conv_k3_s2", grid, features, grid.parents, 3),
        ("conv_k1_s1", grid, features, grid, 1),
        ("conv_k1_s2", grid, features, grid.parents, 1),
        ("conv_k2_s2", grid, features, grid.parents, 2),
        ("generative_k3_s2", grid, features, grid.generated(), 3),
        ("transpose_k3_s2", grid.parents, pooled, grid, 3),
    ):
        convolved = engine.convolve(values, golden[f"{name}_kernel"].view(-1, 4, 5), source.pairs_to(target, size))
        results[name] = target, convolved + golden.get(f"{name}_bias", 0)
    other_grid, other = sparse_tensor(golden, "union_other", engine.maps)
    union = Grid(engine.maps.unique(torch.cat([grid.keys, other_grid.keys]))[0], 2, engine.maps)
    total = torch.zeros(len(union), 4).index_add(0, union.rows_of(grid), features)
    results["union"] = union, total.index_add(0, union.rows_of(other_grid), other)
    keys, first, _ = engine.maps.voxelise(golden["quantize_points"][:, :3], 0.01)
    results["quantize"] = Grid(keys, 1, engine.maps), golden["quantize_points"][first, 3:]
    for name, (target, values) in results.items():
        close(torch.column_stack([target.scenes, target.coordinates]), golden[f"{name}_coords"], atol=0)
        close(values, golden[f"{name}_feats"], atol=2e-4)


@pytest.mark.parametrize("kind", ["rotated", "aligned"])
def test_diou_loss_and_its_gradient(reference, kind):
    golden, columns = tensors(reference / "box_ops.npz"), 7 if kind == "rotated" else 6
    boxes, truth = (golden[name] * (torch.arange(7) < columns) for name in ("pair_a", "pair_b"))
    loss = diou_loss(boxes.requires_grad_(), truth, length_for_z=kind == "rotated")
    close(loss, golden[f"{kind}_diou_loss"], atol=1e-4)
    close(torch.autograd.grad(loss.sum(), boxes)[0][:, :columns], golden[f"{kind}_diou_grad"], atol=1e-3)


def test_focal_loss(reference):
    golden = tensors(reference / "box_ops.npz")
    truth = (golden["focal_labels"][:, None] == torch.arange(10)).float()
    close(focal_loss(golden["focal_logits"], truth), golden["focal_loss"], atol=1e-4)


@pytest.mark.parametrize("kind", ["rotated", "aligned"])
def test_decoding_and_nms(reference, kind):
    golden = {key.removeprefix(f"post_{kind}_"): value for key, value in tensors(reference / "box_ops.npz").items()}
    config = Tr3dConfig(classes={str(index): 0 for index in range(golden["cls"].shape[1])})
    scenes = torch.zeros(len(golden["cls"]))
    boxes = select_boxes(Predictions(golden["locations"], scenes, None, golden["reg"], golden["cls"]), config)
    assert list(map(int, boxes.classes)) == golden["labels"].tolist()
    close(torch.from_numpy(boxes.upright()), golden["boxes"], atol=1e-3)
    close(torch.from_numpy(boxes.scores), golden["scores"], atol=1e-5)
