"""How an active node is doing: its warnings and its diagnostics."""

import re
import traceback
from collections import Counter
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from indoor3d_core.errors import InputError
from indoor3d_core.models.detector import Detector
from indoor3d_core.ros.inputs import Inputs

SILENCE_S = 5.0
"""Seconds without a result after which a node warns, and between such warnings."""
REPEAT_S = 60.0
"""Seconds before the same error is logged again."""


class ErrorLog:
    """Logs each kind of error once a minute, however many frames have it."""

    def __init__(self, logger: Any) -> None:
        self.last = ""
        self._logger = logger
        self._logged: dict[str, float] = {}

    def report(self, error: BaseException, always: bool = False) -> None:
        expected = isinstance(error, InputError)
        self.last = str(error) if expected else f"{type(error).__name__}: {error}"
        now, kind = monotonic(), re.sub(r"[-\d.]+", "", self.last)  # stamps and sizes make no new kind
        self._logged = {known: when for known, when in self._logged.copy().items() if now - when < REPEAT_S}
        if always or kind not in self._logged:
            self._logged[kind] = now
            self._logger.error(self.last if expected else "".join(traceback.format_exception(error)))


class Health:
    """Counts what became of the frames since activation."""

    def __init__(self, inputs: Inputs, logger: Any, detector: Detector) -> None:
        self.busy = 0
        """Frames that a newer one replaced while the model ran."""
        self.failed = 0
        """Frames that could not be decoded or processed."""
        self._inputs, self._logger, self._runs_on = inputs, logger, detector.runs_on
        self._colour = "image" if detector.uses_image else "points" if detector.uses_point_colours else "none"
        self._published, self._latency_ms = 0, 0.0
        self._result_at = self._warned_at = self._reported_at = monotonic()
        self._reported: Counter[str] = Counter()

    def count_result(self, latency_ms: float) -> None:
        self._published += 1
        self._latency_ms, self._result_at = latency_ms, monotonic()

    def report(self, errors: ErrorLog) -> DiagnosticStatus:
        """Return the status since the last call, and warn if nothing comes out."""
        now, received = monotonic(), self._inputs.assembler.received
        counts = Counter(input=received[self._inputs.assembler.lead], output=self._published, failed=self.failed)
        new, seconds = counts - self._reported, now - self._reported_at
        self._reported, self._reported_at = counts, now
        dropped = self._inputs.assembler.dropped + Counter({"model busy": self.busy, "error": counts["failed"]})

        level, summary = DiagnosticStatus.OK, "Detecting." if self._published else "Waiting for input."
        if now - self._result_at > max(SILENCE_S, 2 / (self._inputs.assembler.settings.max_rate or 1)):
            level, summary = DiagnosticStatus.WARN, self._explain_silence(now, dropped)
            if now - self._warned_at > SILENCE_S:
                self._warned_at = now
                self._logger.warning(summary)
        if new["failed"]:
            level, summary = DiagnosticStatus.ERROR, errors.last
        values = {
            "input rate (Hz)": f"{new['input'] / seconds:.1f}",
            "output rate (Hz)": f"{new['output'] / seconds:.1f}",
            "latency (ms)": f"{self._latency_ms:.1f}",
            "published": self._published,
            "dropped": dropped.total(),
            **{f"dropped: {reason}": count for reason, count in dropped.items()},
            **{f"received: {topic}": received[role] for role, topic in self._inputs.topics.items()},
            "waiting for": self._inputs.assembler.waiting_for() or "",
            "colour needed": self._colour,
            "device": self._runs_on,
            "last error": errors.last,
        }
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return DiagnosticStatus(level=level, message=summary, hardware_id=self._runs_on, values=pairs)

    def _explain_silence(self, now: float, dropped: Counter[str]) -> str:
        assembler = self._inputs.assembler
        received = ", ".join(f"{assembler.received[role]} on {topic}" for role, topic in self._inputs.topics.items())
        drops = ", ".join(f"{count} ({reason})" for reason, count in dropped.items())
        sentences = (
            f"Nothing published for {now - self._result_at:.0f} s.",
            assembler.waiting_for(),
            f"Messages received: {received}.",
            drops and f"Frames dropped: {drops}.",
        )
        return " ".join(filter(None, sentences))
