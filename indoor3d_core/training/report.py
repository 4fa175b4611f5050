"""A run's progress, for the log and for TensorBoard."""

import logging
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from torch import Tensor

from indoor3d_core.errors import missing_extra
from indoor3d_core.io.output import writing

LOG_STEPS, BOARD_STEPS = 100, 10

log = logging.getLogger(__name__)


class Report:
    def __init__(self, steps: int, done: int, board: Path | None) -> None:
        """`board` is a folder for TensorBoard. What a killed run logged there after its checkpoint is dropped."""
        self._steps, self._logged_at, self._board = steps, (done, time.monotonic()), None
        self._for_log: dict[str, list[Tensor]] = defaultdict(list)
        self._for_board: dict[str, list[Tensor]] = defaultdict(list)
        if board:
            with missing_extra("train"):
                import tensorboard  # noqa: F401 (torch would ask for it less clearly)
                from torch.utils.tensorboard import SummaryWriter
            with writing(board):
                self._board = SummaryWriter(str(board), purge_step=done + 1, flush_secs=10)

    def add(self, losses: dict[str, Tensor]) -> None:
        for name, loss in losses.items():
            self._for_log[name].append(loss.detach())
            if self._board:
                self._for_board[name].append(loss.detach())

    def end_step(self, done: int, learning_rate: float) -> None:
        if self._board and (done % BOARD_STEPS == 0 or done == self._steps):
            self._board.add_scalar("learning rate", learning_rate, done)
            for name, mean in _take_means(self._for_board).items():
                self._board.add_scalar(f"loss/{name}", mean, done)
        if done % LOG_STEPS == 0 or done == self._steps:
            (before, then), now = self._logged_at, time.monotonic()
            means = ", ".join(f"{name} {mean:.3f}" for name, mean in _take_means(self._for_log).items())
            log.info(
                "Step %d of %d, %.2f s a step. Losses: %s", done, self._steps, (now - then) / (done - before), means
            )
            self._logged_at = done, now

    def close(self) -> None:
        if self._board:
            self._board.close()


def _take_means(history: dict[str, list[Tensor]]) -> dict[str, float]:
    return {name: fmean(map(float, history.pop(name))) for name in list(history)}
