"""Tests for a GPU. They need no ROS, bags, diffusers or network, and are skipped without CUDA."""

import os

import pytest
import torch


@pytest.fixture(scope="session")
def cuda():
    if not torch.cuda.is_available():
        pytest.skip("torch sees no GPU")
    return torch.device("cuda")


@pytest.fixture(scope="session")
def triton_device(request):
    """Where Triton's kernels run: on the GPU, or on the CPU under its interpreter."""
    interpreted = os.environ.get("TRITON_INTERPRET") == "1"
    device = torch.device("cpu") if interpreted else request.getfixturevalue("cuda")
    pytest.importorskip("triton")
    return device
