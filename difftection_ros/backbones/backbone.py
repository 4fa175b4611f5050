"""What the head needs of a backbone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from difftection_ros.view import View
from indoor3d_core.geometry.camera import Camera


class Backbone(nn.Module, ABC):
    """Its state holds what is trained. The frozen model underneath is kept out of it, and so out of model files."""

    channels: int
    levels: int

    @abstractmethod
    def picture_size(self, camera: Camera) -> tuple[int, int]:
        """Return the width and height at which to read this camera's pictures."""

    @abstractmethod
    def forward(self, views: Sequence[View]) -> list[Tensor]:
        """Return (N, channels, rows, columns) levels that span the whole of views of one size, the finest first."""

    def calibrate(self, views: Sequence[View]) -> None:
        """Take whatever statistics of the training pictures are needed."""
