"""The layers that read only the prompt or the timestep, and so give every picture the same result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from torch import Tensor, nn

CONSTANT_LAYERS = ("time_proj", "time_embedding", "time_emb_proj", "attn2.to_k", "attn2.to_v")
"""How their names end in diffusers' UNets and ControlNets."""


class Folding:
    """Remembers those layers' outputs, for one prompt and timestep and while the weights stay as they are."""

    def __init__(self, networks: Sequence[nn.Module]) -> None:
        self._layers = [
            layer for each in networks for name, layer in each.named_modules() if name.endswith(CONSTANT_LAYERS)
        ]
        self._outputs: dict[tuple[nn.Module, int], Tensor] = {}

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Only within this context, since the same networks also denoise at other timesteps."""
        for layer in self._layers:
            vars(layer)["forward"] = partial(self._output, layer)
        try:
            yield
        finally:
            for layer in self._layers:
                del vars(layer)["forward"]

    def forget(self) -> None:
        self._outputs.clear()

    def _output(self, layer: nn.Module, batch: Tensor) -> Tensor:
        if (key := (layer, len(batch))) not in self._outputs:
            self._outputs[key] = type(layer).forward(layer, batch)
        return self._outputs[key]
