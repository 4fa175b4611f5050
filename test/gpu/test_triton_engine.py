"""The Triton engine against the torch engine on the CPU. CI runs this file under Triton's interpreter."""

import pytest
import torch

from tr3d_ros.config import Tr3dConfig
from tr3d_ros.network import Tr3d
from tr3d_ros.scene import Scene
from tr3d_ros.sparse import torch_maps
from tr3d_ros.sparse.engine import Engine
from tr3d_ros.sparse.grid import Grid, Pairs
from tr3d_ros.sparse.keys import pack

FP32, FP16, BF16 = torch.float32, torch.float16, torch.bfloat16
LIMITS = {FP32: 1e-5, FP16: 2e-3, BF16: 2e-2}
"""TF32 would miss the first."""
LARGE_TILES, SMALL_TILES = 0, 1000
"""Counts of multiprocessors."""


@pytest.fixture
def triton(triton_device):
    from tr3d_ros.sparse.triton_engine import TritonEngine

    def make(dtype, processors=LARGE_TILES):
        if dtype == BF16 and triton_device.type == "cpu":
            pytest.skip("the interpreter cannot multiply bfloat16")
        return TritonEngine(dtype, processors)

    return make


def seeded(*shapes):
    generator = torch.Generator().manual_seed(1)
    return [torch.randn(shape, generator=generator) for shape in shapes]


def pairs_of(kind, device, count=90):
    coordinates = torch.randint(-3, 3, (count, 3), generator=torch.Generator().manual_seed(0))
    if kind == "flat":  # two thirds of the taps are empty
        coordinates[:, 2] = 0
    grid = Grid(pack(coordinates).unique().to(device), 1, torch_maps)
    if kind == "transposed":
        return grid.parents.pairs_to(grid)
    return grid.neighbours if kind in ("same", "flat") else grid.pairs_to(grid.parents, 1 if kind == "one tap" else 3)


def assert_close(found, expected, dtype):
    assert found.shape == expected.shape
    assert (found.cpu() - expected).norm() <= LIMITS[dtype] * expected.norm()


def with_gradients(engine, pairs, inputs, outputs):
    shapes = (pairs.inputs, inputs), (len(pairs.counts), inputs, outputs), (pairs.outputs, outputs)
    features, kernel, upstream = (each.to(pairs.rows.device) for each in seeded(*shapes))
    out = engine.convolve(features.requires_grad_(), kernel.requires_grad_(), pairs)
    return out, *torch.autograd.grad(out, (features, kernel), upstream * 1e-9)  # below the least float16


@pytest.mark.parametrize(
    ("kind", "inputs", "outputs", "dtype", "processors"),
    [
        ("same", 6, 32, FP16, LARGE_TILES),
        ("strided", 3, 5, FP32, SMALL_TILES),
        ("transposed", 20, 7, FP32, LARGE_TILES),
        ("flat", 16, 16, FP32, SMALL_TILES),
        ("one tap", 136, 70, FP16, SMALL_TILES),
        ("one tap", 512, 130, FP16, LARGE_TILES),
        ("same", 128, 128, BF16, LARGE_TILES),
        ("transposed", 64, 64, BF16, SMALL_TILES),
    ],
)
def test_values_and_gradients(triton, triton_device, kind, inputs, outputs, dtype, processors):
    found = with_gradients(triton(dtype, processors), pairs_of(kind, triton_device), inputs, outputs)
    for ours, exact in zip(found, with_gradients(Engine(), pairs_of(kind, "cpu"), inputs, outputs), strict=True):
        assert ours.dtype == FP32
        assert_close(ours, exact, dtype)


def test_a_kernels_gradient_is_summed_in_shares(triton, triton_device):
    features, gradient = seeded((700, 5), (700, 9))
    rows = torch.arange(700, dtype=torch.int32, device=triton_device).expand(2, 1, -1)
    pairs = Pairs(rows, rows.new_tensor([650]), 700, 700)
    found = triton(FP32, SMALL_TILES).kernel_gradient(features.to(triton_device), gradient.to(triton_device), pairs)
    assert_close(found[0], features[:650].T @ gradient[:650], FP32)


@pytest.mark.parametrize(
    ("dtype", "processors", "has_shortcut", "relu"),
    [
        (FP32, SMALL_TILES, True, False),
        (FP16, LARGE_TILES, True, True),
        (FP16, SMALL_TILES, False, True),
        (BF16, LARGE_TILES, True, True),
    ],
)
def test_a_frozen_layer(triton, triton_device, dtype, processors, has_shortcut, relu):
    def run(engine, device):
        pairs = pairs_of("strided", device)
        shapes = (pairs.inputs, 6), (27, 6, 40), (40,), (pairs.outputs, 40)
        features, kernel, bias, shortcut = (each.to(device) for each in seeded(*shapes))
        return engine.freeze(kernel, bias)(features, pairs, shortcut if has_shortcut else None, relu)

    found = run(triton(dtype, processors), triton_device)
    assert found.dtype == dtype
    assert_close(found, run(Engine(), "cpu"), dtype)


@pytest.mark.parametrize("rows", [0, 5])
def test_without_pairs_there_is_only_the_bias(triton, triton_device, rows):
    nothing = torch.zeros((2, 27, rows), dtype=torch.int32, device=triton_device)
    pairs, engine = Pairs(nothing, nothing.new_zeros(27), rows, rows), triton(FP16)
    assert not any(each.any() for each in with_gradients(engine, pairs, 3, 4))
    features, kernel, bias = (each.to(triton_device) for each in seeded((rows, 3), (27, 3, 4), (4,)))
    assert torch.equal(engine.freeze(kernel, bias)(features, pairs, None, False), bias.half().expand(rows, -1))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("weight", [1.0, 0.0, -1.0])
def test_relu_does_not_hide_an_overflow(triton, triton_device, weight):
    pairs, ones = pairs_of("one tap", triton_device), torch.ones((1, 4, 4), device=triton_device)
    features = ones.new_full((pairs.inputs, 4), 1e5)
    out = triton(FP16).freeze(weight * ones, ones[0, 0])(features, pairs, None, True)
    assert int((~out.isfinite()).all(1).sum()) == int(pairs.counts[0]) > 0


def test_a_whole_network(triton, triton_device):
    widths = {"stem_width": 8, "widths": (8, 8, 16, 16), "blocks": (1, 1, 1, 1), "head_width": 8}
    config = Tr3dConfig(classes={"chair": 0, "bed": 1}, generative=False, **widths)

    def run(engine, device):
        torch.manual_seed(0)
        keys = pack(torch.randint(40, (50, 3))).unique()
        scene = Scene(keys.to(device), *torch.rand(2, len(keys), 3).to(device))
        with torch.no_grad():
            return Tr3d(config, engine).to(device).eval()([scene])

    found, expected = run(triton(FP16), triton_device), run(Engine(), "cpu")
    assert_close(found.regression.diff(dim=0), expected.regression.diff(dim=0), BF16)  # without the head's bias


@pytest.mark.parametrize(("frozen_layers", "named"), [([(6, 8)], "6 to 8"), ([], "64 to 64")])
def test_the_check_at_the_start_passes_only_a_sound_engine(triton_device, monkeypatch, frozen_layers, named):
    from tr3d_ros.sparse.triton_check import TritonEngine, checked_engine

    assert checked_engine(triton_device, FP16, 8, frozen_layers).processors == 8
    monkeypatch.setattr(TritonEngine, "operand", lambda self, tensor: (1.02 * tensor).to(self.dtype))
    with pytest.raises(ArithmeticError, match=f"from {named} channels in fp16 differs from torch's"):
        checked_engine(triton_device, FP16, 8, frozen_layers)
