"""Messages in, captures out: pairing and TF for live topics and bags alike, timed by stamps alone."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from indoor3d_core.geometry.transforms import Array, rigid
from indoor3d_core.sensors.capture import Capture, Received
from indoor3d_core.sensors.clouds import has_colours
from indoor3d_core.sensors.headers import MILLISECOND, SECOND, frame_of, stamp_of
from indoor3d_core.sensors.leveller import BASE_FRAMES, Leveller
from indoor3d_core.sensors.locator import Locator, Moment
from indoor3d_core.sensors.pairing import STAMPS_OFFSET, TOLERANCE, History, NotReadyError, match_image, match_info
from indoor3d_core.sensors.remarks import Caution
from indoor3d_core.settings import WITHOUT_COLOUR, Settings

ROLES = ("image", "camera_info", "depth", "depth_camera_info", "points", "imu", "tf", "tf_static")

WAIT = 500 * MILLISECOND
"""How long, by the stamps of newer inputs, an input waits for its colour, calibration and TF."""
_FEWEST_NEWER = 3
"""It also waits for this many newer inputs, since one stamp of a slow stream can outrun the other topics."""
_MOST_NEWER = 45
"""Bounds memory when stamps are dense."""


def within_rate(stamp: int, last: int | None, max_rate: float | None) -> bool:
    """Whether a frame may follow the last one taken. Frames without stamps, and those after a jump back, may."""
    # The margin keeps jitter from turning a 30 Hz camera limited to 10 Hz into 7.5 Hz.
    return not (max_rate and stamp and last is not None and 0 <= stamp - last < 0.98 * SECOND / max_rate)


class FrameAssembler:
    """Pairs each depth image or cloud with colour, calibration, gravity and poses.

    Without `uses_depth`, each colour image leads a capture of its own, in its optical frame.
    `colour_if_present` attaches colour that the model does not need, and never drops a frame for lack of it.
    `pose_frames` names frames to add to each Frame's poses where TF has them, or is about to. `notify` hears each
    remark once, and may be called from the thread that decodes.
    """

    def __init__(
        self,
        settings: Settings,
        uses_image: bool,
        uses_point_colours: bool,
        notify: Callable[[str], None],
        *,
        uses_depth: bool = True,
        colour_if_present: bool = False,
        pose_frames: Sequence[str] = ("odom",),
    ) -> None:
        self.received: Counter[str] = Counter()
        """Messages by role."""
        self.dropped: Counter[str] = Counter()
        """Leading messages that gave no capture, by reason."""
        self.lead = "image" if not uses_depth else "points" if settings.input == "points" else "depth"
        """The role whose messages give one capture each."""
        self._uses_image, self._uses_point_colours = uses_image, uses_point_colours
        self._wants_colour = uses_image or uses_point_colours or colour_if_present or not uses_depth
        self._colour_if_present, self._pose_frames = colour_if_present, pose_frames
        self._notify = lru_cache(maxsize=256)(notify)
        self._locator = Locator(settings, uses_depth, self._notify)
        self._leveller = Leveller(self._notify)
        self._histories = {
            "image": History(_MOST_NEWER),
            "camera_info": History(4 * _MOST_NEWER),
            "depth_camera_info": History(4 * _MOST_NEWER),
            "imu": self._locator.imu,
        }
        self._topics: dict[str, str] = {}
        self._pending: deque[tuple[int, Any]] = deque()
        self._decided: deque[int] = deque(maxlen=4)
        self._colour_stamps: deque[int] = deque(maxlen=4)
        self._newest = 0
        self._released: int | None = None
        self._problem: str | None = None

    @property
    def settings(self) -> Settings:
        """May be replaced between messages. `lead` stays as the first settings made it."""
        return self._locator.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._locator.settings = settings

    @property
    def roles(self) -> tuple[str, ...]:
        """What to subscribe to."""
        depth = self.lead == "depth"
        wanted = {
            "image": self._wants_colour,
            "camera_info": self._wants_colour or depth,
            "depth": depth,
            "depth_camera_info": depth,
            "points": self.lead == "points",
            "imu": self.settings.gravity in ("auto", "imu"),
        }
        return tuple(role for role in ROLES if wanted.get(role, True))

    def add(self, role: str, message: Any, topic: str = "") -> list[Capture]:
        """Take one message, and return the captures that it completed, oldest first."""
        if role not in ROLES:
            raise ValueError(f"'{role}' is none of the roles {ROLES}")
        self.received[role] += 1
        self._topics[role] = topic
        if role in ("tf", "tf_static"):
            self._locator.tf.add(message, static=role == "tf_static")
        elif role == self.lead:
            self._enqueue(message)
        elif role == "image" and self._wants_colour:
            self._note_if_unstamped(message)
            self._histories[role].add(message, default_stamp=self._newest)
        elif role in self.roles:
            self._histories[role].add(message)
        return self._release(ending=False)

    def flush(self) -> list[Capture]:
        """Stop waiting, at the end of a bag or in a silence: release what can be completed, and drop the rest."""
        return self._release(ending=True)

    def waiting_for(self) -> str | None:
        """Say why the newest input has given no capture, or return None if it has."""
        if not self.received[self.lead]:
            if self.lead == "image":
                return "No colour image has arrived. Point 'image' at the camera's topic."
            what, other = ("depth image", "points") if self.lead == "depth" else ("point cloud", "depth")
            return f"No {what} has arrived. Point '{self.lead}' at the camera's topic, or set input to {other}."
        return self._problem

    def _enqueue(self, message: Any) -> None:
        stamp = stamp_of(message)
        if stamp < self._newest:
            self._restart((stamp + self._newest) // 2)
        self._note_if_unstamped(message)
        self._newest = stamp
        self._pending.append((stamp, message))

    def _note_if_unstamped(self, message: Any) -> None:
        if not stamp_of(message):
            self._notify("Some stamps are zero, so those messages are paired by arrival, which may be a frame off.")

    def _restart(self, midway: int) -> None:
        """Time jumped back. Other topics may have jumped already, so only those past `midway` are emptied."""
        self._notify("The input's stamps jumped back, so pairing and moving transforms start afresh.")
        self.dropped += Counter({"time jump": len(self._pending)})
        self._pending.clear()
        self._decided.clear()
        self._colour_stamps.clear()
        self._released = None
        self._locator.tf.forget_ahead_of(midway)
        for role in ("image", "imu"):
            self._histories[role].forget_ahead_of(midway)

    def _release(self, ending: bool) -> list[Capture]:
        captures = []
        while self._pending:
            stamp, message = self._pending[0]
            if not within_rate(stamp, self._released, self.settings.max_rate):
                self.dropped["max_rate"] += 1
                self._pending.popleft()
                continue
            moment = self._moment(stamp, message, ending)
            try:
                captures.append(self._capture(message, moment))
                self._released, self._problem = stamp, None
            except NotReadyError as missing:
                self._problem = str(missing)
                if moment.can_wait and not missing.final:
                    break
                self.dropped[missing.reason] += 1
            except Exception:
                self._pending.popleft()  # it would fail again, and all later inputs would pile up behind it
                raise
            self._decided.append(self._pending.popleft()[0])
            self._histories["image"].forget_before(stamp - TOLERANCE)
        return captures

    def _moment(self, stamp: int, message: Any, ending: bool) -> Moment:
        age, newer = self._newest - stamp, len(self._pending) - 1
        # Without stamps, whatever arrives after the next input belongs to that one.
        patient = newer < _FEWEST_NEWER or (0 < age <= WAIT and newer < _MOST_NEWER) if stamp else newer == 0
        can_wait = patient and not ending
        starting = can_wait and stamp > 0 and not self._decided and age <= WAIT
        alive_since = (self._decided[0] if self._decided else stamp) - WAIT
        return Moment(frame_of(message), stamp, can_wait, ending, starting, alive_since)

    def _capture(self, message: Any, moment: Moment) -> Capture:
        if self.lead == "image":
            return self._image_capture(message, moment)
        is_depth = self.lead == "depth"
        geometry = Received(message, self._topics[self.lead], self._depth_info(message, moment) if is_depth else None)
        needs_colour = self._uses_image or (self._uses_point_colours and (is_depth or not has_colours(message)))
        colour, optical_from_frame = None, None
        try:
            if needs_colour or self._colour_if_present:
                colour, optical_from_frame = self._colour(moment)
        except NotReadyError as missing:
            if needs_colour or (moment.can_wait and not missing.final and self._colour_is_due(missing, moment)):
                raise
            if self.received["image"]:
                self._notify(f"Some frames are left without colour: {missing.reason}.")
        poses = self._poses(moment)
        has_sensor = is_depth or not self._locator.is_fixed(moment.frame)
        up = self._locator.up(moment) if has_sensor else None
        if colour is not None:
            self._colour_stamps.append(stamp_of(colour.message))
            if not moment.stamp:  # paired by arrival, so each image serves once
                self._histories["image"].entries.clear()
        return Capture(
            geometry=geometry,
            colour=colour,
            optical_from_frame=optical_from_frame,
            up=up,
            has_sensor=has_sensor,
            poses=poses,
            needs_colour=needs_colour,
            wants_point_colours=self._wants_colour,
            settings=self.settings,
            leveller=self._leveller,
            notify=self._notify,
        )

    def _image_capture(self, image: Any, moment: Moment) -> Capture:
        if not (infos := self._histories["camera_info"]):
            sentence = (
                "No CameraInfo has arrived for the image, and without its calibration sizes and distances are unknown. "
                "Point 'camera_info' at the camera's camera_info topic."
            )
            raise NotReadyError("no camera_info", sentence)
        info = match_info(infos, moment.stamp, self._decided, moment.can_wait)
        return Capture(
            geometry=None,
            colour=Received(image, self._topics["image"], info),
            optical_from_frame=rigid(),
            poses=self._poses(moment),
            up=self._locator.up(moment),
            has_sensor=True,
            needs_colour=True,
            wants_point_colours=False,
            settings=self.settings,
            leveller=self._leveller,
            notify=self._notify,
        )

    def _colour_is_due(self, missing: NotReadyError, moment: Moment) -> bool:
        """Whether optional colour is only late. Waiting for colour that has stopped would delay every frame."""
        if not self._decided:
            return True
        if missing.reason == STAMPS_OFFSET:
            return self._histories["image"].newest >= moment.alive_since
        return bool(self._colour_stamps) and self._colour_stamps[-1] >= moment.alive_since

    def _depth_info(self, depth: Any, moment: Moment) -> Any:
        own, shared = self._histories["depth_camera_info"], self._histories["camera_info"]
        if own:
            return match_info(own, moment.stamp, self._decided, moment.can_wait)
        if shared and frame_of(shared.entries[-1][1]) == moment.frame:
            info = match_info(shared, moment.stamp, self._decided, moment.can_wait)
            # Another size suggests that depth has a CameraInfo of its own on the way.
            if not moment.starting or getattr(depth, "width", info.width) == info.width:
                return info
        sentence = (
            f"No CameraInfo has arrived for the depth image in the frame '{moment.frame}', so its calibration is "
            "unknown. Point 'depth_camera_info' at the depth camera's camera_info topic."
        )
        raise NotReadyError("no camera_info", sentence)

    def _colour(self, moment: Moment) -> tuple[Received, Array | None]:
        try:
            image = match_image(self._histories["image"], moment.stamp, moment.can_wait)
        except NotReadyError as missing:
            advice = "Synchronise the camera's streams" if self.received["image"] else "Point 'image' at a colour topic"
            raise NotReadyError(missing.reason, f"{missing}. {advice}, {WITHOUT_COLOUR}", missing.final) from None
        if not (infos := self._histories["camera_info"]):
            sentence = "No CameraInfo has arrived for the colour image. Point 'camera_info' at its camera_info topic,"
            raise NotReadyError("no camera_info", f"{sentence} {WITHOUT_COLOUR}")
        info = match_info(infos, stamp_of(image), self._colour_stamps, moment.can_wait)
        colour = Received(image, self._topics["image"], info)
        if self._lacks_tf(frame_of(image), moment):
            self._notify(
                Caution(
                    f"TF places neither '{frame_of(image)}' nor '{moment.frame}', so colour is taken to be seen from "
                    "the depth sensor's place. Publish the camera's static TF, or align depth to colour."
                )
            )
            return colour, None
        advice = f"Publish the camera's static TF, align depth to colour, {WITHOUT_COLOUR}"
        # A sensor's cloud moves with the colour camera, but a map's does not: there the image's own stamp counts.
        then = replace(moment, stamp=stamp_of(image)) if self._locator.is_fixed(moment.frame) else moment
        return colour, self._locator.pose(frame_of(image), then, "no TF to colour", advice)

    def _lacks_tf(self, image_frame: str, moment: Moment) -> bool:
        """Whether a sensor and its colour camera have different frames, and TF has had its time but places neither."""
        if image_frame == moment.frame or moment.starting or self._locator.is_fixed(moment.frame):
            return False
        # A parent counts and a child does not, since a node may hang a frame of its own from the input's.
        is_placed = any(len(self._locator.tf.lineage(frame)) > 1 for frame in (image_frame, moment.frame))
        return not (is_placed or moment.frame.endswith(BASE_FRAMES))

    def _poses(self, moment: Moment) -> dict[str, Array]:
        poses = {}
        if output := self.settings.output_frame:
            advice = "Publish that transform, or change output_frame."
            poses[output] = self._locator.pose(output, moment, "no TF to output_frame", advice)
        if self.settings.tracking:
            advice = "Publish that transform, change tracking_frame, or turn tracking off."
            fixed = self.settings.tracking_frame
            poses[fixed] = self._locator.pose(fixed, moment, "no TF to tracking_frame", advice)
        for frame in self._pose_frames:
            if frame not in poses and (pose := self._locator.pose_if_any(frame, moment)) is not None:
                poses[frame] = pose
        return poses
