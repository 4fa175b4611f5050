"""Principal components of image features."""

import torch
from torch import Tensor, nn


class Whitening(nn.Module):
    """Keeps the leading principal components of image features, each at unit variance.

    A narrow, noisy view of the features carries over from rendered to real pictures better than all of them.
    """

    mean: Tensor
    basis: Tensor

    def __init__(self, channels: int, components: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("basis", torch.zeros(channels, components))

    def fit(self, samples: Tensor) -> None:
        """Take the components from (N, channels) features."""
        variances, directions = torch.linalg.eigh(samples.float().T.cov())
        components = self.basis.shape[1]
        self.mean.copy_(samples.float().mean(0))
        self.basis.copy_(directions[:, -components:] / variances[-components:].clamp(min=1e-4).sqrt())

    def forward(self, features: Tensor) -> Tensor:
        return (features.float() - self.mean) @ self.basis
