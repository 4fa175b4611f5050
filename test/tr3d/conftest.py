import pytest
import torch

from tr3d_ros.sparse.choice import choose_engine


@pytest.fixture(params=["torch", "numba", "spconv"])
def engine(request):
    if request.param == "spconv":
        pytest.importorskip("spconv")
    return choose_engine(request.param, torch.device("cpu"))


@pytest.fixture(params=["torch", "numba"])
def training_engine(request):
    return choose_engine(request.param, torch.device("cpu"))
