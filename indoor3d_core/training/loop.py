"""The one training loop, for every architecture. It resumes from its own checkpoint."""

import logging
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic

import numpy as np
import torch
from torch import Tensor, nn

from indoor3d_core.errors import InputError, missing_extra
from indoor3d_core.io.output import replacing
from indoor3d_core.models.model_file import check_new_model_path
from indoor3d_core.progress import with_progress
from indoor3d_core.training.data import Sample, Samples
from indoor3d_core.training.recipe import Optimiser, Recipe

CHECKPOINT_SECONDS = 120
REPORT_STEPS = 100
NARROWEST_HIDDEN = 16

log = logging.getLogger(__name__)


class Trainee(nn.Module, ABC, Generic[Sample]):
    """An architecture, as the loop sees it. Parameters that need no gradient are left as they are."""

    @abstractmethod
    def open_data(self) -> Samples[Sample]: ...

    @abstractmethod
    def forward(self, samples: Sequence[Sample], rng: np.random.Generator) -> dict[str, Tensor]:
        """Return a batch's named losses, which are summed; none if the batch has nothing to learn from."""

    def calibrate(self, samples: Iterator[Sample]) -> None:
        """Take whatever statistics of the data are needed before the first step."""

    @abstractmethod
    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the parameters that suit the Muon optimiser."""

    @abstractmethod
    def save(self, path: Path) -> None: ...


def hidden_kernels(*modules: nn.Module) -> list[nn.Parameter]:
    """Return the trainable kernels of dense layers, except narrow ones such as those of inputs and outputs."""
    kernels = (each for module in modules for each in module.parameters() if each.requires_grad and each.ndim > 1)
    return [kernel for kernel in kernels if min(kernel.shape[:2]) >= NARROWEST_HIDDEN]


def train(recipe: Recipe, make_trainee: Callable[[torch.device], Trainee], out: Path, device: torch.device) -> None:
    """Train and write the model `out`. Until then a checkpoint lies beside it."""
    with missing_extra("train"):
        from accelerate import Accelerator
    check_new_model_path(out, recipe.writes_folder)
    if device.index is not None:
        torch.cuda.set_device(device)
    accelerator = Accelerator(cpu=device.type == "cpu")
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)  # the gradients of easy negatives are tiny, and a CPU crawls through those
    trainee = make_trainee(accelerator.device).to(accelerator.device).train()
    optimisers = _optimisers(trainee, recipe.optimiser)
    checkpoint = _Checkpoint(out.with_suffix(".checkpoint"), recipe, trainee, optimisers)
    first_step = checkpoint.resume()
    with accelerator.main_process_first():
        samples = trainee.open_data()
    order = samples.order(recipe.steps * accelerator.num_processes * recipe.batch)
    if not first_step:
        trainee.calibrate(samples.read(index, np.random.default_rng(index)) for index in order)
    batches = order.reshape(recipe.steps, -1, recipe.batch)[:, accelerator.process_index]
    model, history = accelerator.prepare(trainee), defaultdict(list)
    durations: deque[float] = deque(maxlen=REPORT_STEPS)
    for step in with_progress(range(first_step, recipe.steps), "Training", recipe.steps, first_step):
        started = time.monotonic()
        # Seeded by the step, so that a resumed run equals an unbroken one.
        rng = np.random.default_rng([recipe.seed, step, accelerator.process_index])
        torch.manual_seed(rng.integers(2**63))
        if losses := model([samples.read(index, rng) for index in batches[step]], rng):
            accelerator.backward(sum(losses.values()))
            _update(trainee, optimisers, recipe, step)
        durations.append(time.monotonic() - started)
        for name, loss in losses.items():
            history[name].append(loss.item())
        if accelerator.is_main_process:
            checkpoint.save_if_due(step + 1)
            if (step + 1) % REPORT_STEPS == 0 or step + 1 == recipe.steps:
                means = ", ".join(f"{name} {np.mean(history.pop(name)):.3f}" for name in list(history))
                log.info("Step %d of %d, %.2f s a step. Losses: %s", step + 1, recipe.steps, np.mean(durations), means)
    if accelerator.is_main_process:
        trainee.save(out)
        checkpoint.path.unlink(missing_ok=True)


def _optimisers(trainee: Trainee, settings: Optimiser) -> list[torch.optim.Optimizer]:
    hidden = trainee.hidden_matrices() if settings.name == "muon" else []
    trainable = (each for each in trainee.parameters() if each.requires_grad)
    others = [each for each in trainable if all(each is not matrix for matrix in hidden)]
    adamw = torch.optim.AdamW(others, weight_decay=settings.weight_decay, fused=True)
    return [adamw, _muon(hidden, settings.muon_weight_decay)] if hidden else [adamw]


def _muon(kernels: list[nn.Parameter], weight_decay: float) -> torch.optim.Optimizer:
    """Muon takes only matrices, so it is given flattened views of the kernels, and their gradients before each step."""
    matrices = [kernel.detach().view(len(kernel), -1) for kernel in kernels]

    def lend_gradients(*_: object) -> None:
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = None if kernel.grad is None else kernel.grad.reshape(matrix.shape)

    muon = torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")
    muon.register_step_pre_hook(lend_gradients)
    return muon


def _update(trainee: Trainee, optimisers: list[torch.optim.Optimizer], recipe: Recipe, step: int) -> None:
    settings = recipe.optimiser
    share = min((step + 1) / settings.warm_up_steps, 1, (1 - step / recipe.steps) / settings.decay_share)
    if nn.utils.clip_grad_norm_(trainee.parameters(), settings.max_gradient_norm).isfinite():
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = settings.learning_rate * share
            optimiser.step()
    else:
        log.warning("Step %d was skipped: its gradient is not finite. If this recurs, lower learning_rate.", step + 1)
    trainee.zero_grad()


class _Checkpoint:
    def __init__(self, path: Path, recipe: Recipe, trainee: Trainee, optimisers: list[torch.optim.Optimizer]) -> None:
        self.path, self._recipe = path, recipe.model_dump_json()
        self._parts: list[nn.Module | torch.optim.Optimizer] = [trainee, *optimisers]
        self._saved_at = time.monotonic()

    def resume(self) -> int:
        """Restore the run if there is a checkpoint, and return the steps done."""
        if not self.path.exists():
            return 0
        try:
            saved = torch.load(self.path, "cpu", weights_only=True)
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise InputError(f"{self.path} is not a whole checkpoint. Remove it to start again.") from error
        if saved["recipe"] != self._recipe:
            raise InputError(f"{self.path} belongs to another recipe. Remove it, or choose another --out.")
        for part, state in zip(self._parts, saved["states"], strict=True):
            part.load_state_dict(state)
        log.info("Resuming after step %d", saved["steps"])
        return saved["steps"]

    def save_if_due(self, steps: int) -> None:
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            states = [part.state_dict() for part in self._parts]
            with replacing(self.path) as draft:
                torch.save({"recipe": self._recipe, "steps": steps, "states": states}, draft)
            self._saved_at = time.monotonic()
