"""What the training loop needs of an architecture."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic

import numpy as np
from torch import Tensor, nn

from indoor3d_core.training.data import Sample, Samples

NARROWEST_HIDDEN = 16


class CountedLosses(dict[str, Tensor]):
    """Losses that are means over `count` things other than samples, such as positive locations."""

    def __init__(self, losses: dict[str, Tensor], count: int) -> None:
        super().__init__(losses)
        self.count = count


class Trainee(nn.Module, ABC, Generic[Sample]):
    """An architecture, as the loop sees it. Parameters that need no gradient are left as they are."""

    @abstractmethod
    def open_data(self) -> Samples[Sample]: ...

    def prepare(self, sample: Sample, rng: np.random.Generator) -> Any:
        """Do for one sample what needs no trained weight. Several threads call this at once."""
        return sample

    @abstractmethod
    def forward(self, samples: Sequence[Any], rng: np.random.Generator) -> dict[str, Tensor]:
        """Return prepared samples' named mean losses, which are summed; none if there is nothing to learn from."""

    def calibrate(self, samples: Iterator[Sample]) -> None:
        """Take whatever statistics of the data are needed before the first step."""

    @abstractmethod
    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the parameters that suit the Muon optimiser."""

    def backbone_parameters(self) -> Iterator[nn.Parameter]:
        """Yield those that the optimiser's `backbone_rate` applies to."""
        return iter(())

    @abstractmethod
    def save(self, path: Path) -> None: ...


def hidden_kernels(*modules: nn.Module) -> list[nn.Parameter]:
    """Return the trainable kernels of dense layers, except narrow ones such as those of inputs and outputs."""
    kernels = (each for module in modules for each in module.parameters() if each.requires_grad and each.ndim > 1)
    return [kernel for kernel in kernels if min(kernel.shape[:2]) >= NARROWEST_HIDDEN]
