"""spconv's convolution kernels, on our index pairs. Its own layers would choose other output voxels."""

from contextlib import AbstractContextManager

import torch
from spconv.core import ConvAlgo
from spconv.pytorch import functional
from threadpoolctl import ThreadpoolController
from torch import Tensor

from tr3d_ros.sparse.engine import Engine, FrozenConvolution, with_epilogue
from tr3d_ros.sparse.grid import Maps, Pairs

_THREAD_POOLS = ThreadpoolController()
torch.set_num_threads(torch.get_num_threads())  # until it is given a number of its own, MKL follows OpenMP's


def serial_scatter() -> AbstractContextManager[object]:
    """Return a context in which OpenMP has one thread. The matrix products, which are MKL's, keep all of theirs.

    The threads of spconv's CPU scatter share their row pointers, and corrupt sums at random (seen in 2.3.8).
    """
    return _THREAD_POOLS.limit(limits=1, user_api="openmp")


class SpconvEngine(Engine):
    """Always in float32, which is all that spconv's CPU build is fast in."""

    name = "spconv"

    def __init__(self, maps: Maps) -> None:
        super().__init__(torch.float32)
        self.maps = maps

    def convolve(self, features: Tensor, kernel: Tensor, pairs: Pairs) -> Tensor:
        return _convolve(features, _filters(kernel), pairs)

    def freeze(self, kernel: Tensor, bias: Tensor) -> FrozenConvolution:
        filters = _filters(kernel)
        return with_epilogue(lambda features, pairs: _convolve(features, filters, pairs), bias)


def _filters(kernel: Tensor) -> Tensor:
    """Turn (taps, in, out) into spconv's (out, taps, in)."""
    return kernel.permute(2, 0, 1).contiguous()


def _convolve(features: Tensor, filters: Tensor, pairs: Pairs) -> Tensor:
    if not pairs.counts.any():  # spconv refuses a convolution that has no pair at all
        return features.new_zeros((pairs.outputs, len(filters)))
    # The submanifold form is spconv's fast one: it multiplies the centre tap without gathering.
    plain = functional.indice_subm_conv if pairs.same_grid else functional.indice_conv
    function = functional.indice_inverse_conv if pairs.transposed else plain
    with serial_scatter():
        return function(features, filters, pairs.rows, pairs.counts, pairs.outputs, ConvAlgo.Native)
