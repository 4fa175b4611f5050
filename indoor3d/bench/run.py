"""One run of the benchmark, from the options to the figures."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import torch

from indoor3d.bench import inputs
from indoor3d.bench.contenders import (
    ENGINES,
    OWN_ENGINES,
    Contender,
    MorePeers,
    contenders_of,
    native_precisions,
)
from indoor3d.bench.models import DIFFTECTION, USUAL, open_model, require_known
from indoor3d.bench.ratios import Growth, SpeedUp, growths, speed_ups
from indoor3d.bench.timing import Result, race
from indoor3d_core.errors import InputError
from indoor3d_core.models.hardware import DTYPES, choose_device, limit_threads
from indoor3d_core.progress import with_progress
from indoor3d_core.settings import Settings
from tr3d_ros.sparse.choice import choose_engine


@dataclass(frozen=True)
class Options:
    """An empty choice means all that are usual on the device."""

    models: Sequence[str]
    engines: Sequence[str]
    precisions: Sequence[str]
    inputs: Sequence[str]
    own_frames: Path | None
    count: int
    seed: int
    seconds: float


@dataclass(frozen=True)
class Figures:
    machine: dict[str, str]
    seed: int
    results: list[Result]
    speed_ups: list[SpeedUp]
    ten_rooms: list[Growth]
    skipped: dict[str, str]
    """The reason for each engine or model that did not run."""


def run(options: Options, settings: Settings, more_peers: MorePeers) -> Figures:
    device = choose_device(settings.device)
    _require_among("--inputs", options.inputs, inputs.NAMES)
    _require_among("--precisions", options.precisions, tuple(DTYPES))
    _require_among(f"On {device}, --engines", options.engines, ENGINES[device.type])
    for name in options.models:
        require_known(name)
    limit_threads(settings.threads)
    own = [inputs.own_input(options.own_frames, options.count)] if options.own_frames else []
    skipped: dict[str, str] = {}
    contenders = _line_up(options, replace(settings, device=str(device)), more_peers, skipped)
    results = []
    rendered = (inputs.rendered_input(name, options.seed, options.count) for name in options.inputs or inputs.NAMES)
    for input in (*rendered, *own):
        entrants = [each for each in contenders if each.takes(input)]
        if input.name == inputs.FLOOR and not options.engines:  # the others would take minutes
            entrants = [each for each in entrants if each.engine in OWN_ENGINES]
        results += race(entrants, input, device, options.seconds)
    if not results:
        causes = "".join(f" {name}: {reason}" for name, reason in skipped.items())
        raise InputError(f"None of the chosen models runs on those engines, precisions and inputs.{causes}")
    return Figures(_machine(device), options.seed, results, [*speed_ups(results)], [*growths(results)], skipped)


def _require_among(option: str, chosen: Sequence[str], choices: Sequence[str]) -> None:
    if wrong := [each for each in chosen if each not in choices]:
        raise InputError(f"{option} holds '{wrong[0]}', but must be among {', '.join(choices)}.")


def _line_up(options: Options, settings: Settings, more_peers: MorePeers, skipped: dict[str, str]) -> list[Contender]:
    device, engines, contenders = torch.device(settings.device), [], []
    for engine in options.engines or ENGINES[device.type]:
        try:
            choose_engine(engine, device)
            engines.append(engine)
        except InputError as error:
            skipped[engine] = str(error)
    usual = (*USUAL, DIFFTECTION) if device.type == "cuda" else USUAL
    for name in with_progress(options.models or usual, "Loading"):
        try:
            with TemporaryDirectory() as scratch:
                model = open_model(name, device, Path(scratch))
                own = contenders_of(model, engines, options.precisions or native_precisions(device), settings)
                for contender in (*own, *more_peers(model, settings)):
                    contender.detector.warm_up()
                    contenders.append(contender)
        except (InputError, torch.cuda.OutOfMemoryError) as error:
            skipped[name] = str(error)
    return contenders


def _machine(device: torch.device) -> dict[str, str]:
    listing = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else []
    return {
        "processor": names[0] if names else platform.machine(),
        "threads": str(torch.get_num_threads()),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "torch": str(torch.__version__),
        "numba": numba.__version__,
    }
