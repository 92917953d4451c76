"""A video file's frames, with the seconds since its start."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import av

from nearspan.errors import UnsupportedFormat
from nearspan.video.decoder import Decoder
from nearspan.video.frame import Frame

USUAL_RATE = 25  # What FFmpeg assumes, where a bare stream does not say.
# In seconds.
REORDERED = 0.5  # AVI's times go back by a few frames. Where they go back further, another file was joined on.
DAMAGE_APART = 10
JOINT = 2  # The packets just before a joint look damaged.
MISSING = 1  # of a file's stated length, for it to have been cut short


class Recording:
    """Frames come at least `every` seconds apart. `frame_rate` replaces the file's own times."""

    live = False

    def __init__(
        self, path: Path, every: float, report: Callable[[str], None], frame_rate: float | None = None
    ) -> None:
        self._every, self._report, self._frame_rate = every, report, frame_rate
        self._seconds, self._first = 0.0, None
        self._damaged: float | None = None  # Where damage began that has not been reported.
        try:
            # FFmpeg takes what stands before a colon in a relative name for a protocol.
            self._container = av.open(str(path.absolute()))
            self._decoder = Decoder(self._container, self._note_damage)
            self._decoder.stream.codec_context.thread_type = "AUTO"
            self._decoded = iter(self._decoder)
            self._first = next(self._decoded)
        except (av.FFmpegError, StopIteration):
            raise UnsupportedFormat("The file is damaged, or is no video. Check that it opens in a player.") from None
        form = self._container.format
        self._is_bare = bool(form.flags & av.format.Flags.no_timestamps.value) or form.name.endswith(("_pipe", "jpeg"))

    @property
    def knows_its_times(self) -> bool:
        """A bare stream, such as `.h264` or `.mjpeg`, has no times, and need not state its frame rate."""
        return bool(not self._is_bare or self._frame_rate or self._decoder.stream.codec_context.framerate)

    def __iter__(self) -> Iterator[Frame]:
        due = 0.0
        for decoded in self._timed():
            if self._seconds >= due:
                due = self._seconds + self._every
                yield self._decoder.frame(decoded, self._seconds)
        stream, start = self._decoder.stream, (self._container.start_time or 0) / av.time_base
        # FFmpeg scales a cut AVI's duration to its size, and leaves its count of frames.
        counted = stream.frames / float(stream.average_rate or math.inf) if self._container.format.name == "avi" else 0
        stated = max((self._container.duration or 0) / av.time_base, counted)
        if not self._is_bare and max(self._decoder.reached - min(start, 0), self._seconds) < stated - MISSING:
            self._report(f"The video cannot be read past {self._seconds:.0f} s of its {stated:.0f} s.")

    def close(self) -> None:
        self._container.close()

    def _timed(self) -> Iterator[av.VideoFrame]:
        """Every frame, while `_seconds` is its time."""
        shift, following, decoded = None, 0.0, self._first
        while decoded is not None:
            if self._is_bare or self._frame_rate or decoded.time is None:
                self._seconds = following
            else:
                if shift is not None and decoded.time + shift < self._seconds - REORDERED:
                    self._report(f"The video's clock starts again at {following:.0f} s. No gap is assumed there.")
                    shift = None
                    if self._damaged is not None and self._seconds - self._damaged < JOINT:
                        self._damaged = None
                shift = following - decoded.time if shift is None else shift
                self._seconds = max(decoded.time + shift, self._seconds)
            following = self._seconds + self._duration(decoded)
            if self._damaged is not None and self._seconds > self._damaged + DAMAGE_APART:
                self._report_damage()
            yield decoded
            decoded = self._next()
        self._report_damage()

    def _next(self) -> av.VideoFrame | None:
        try:
            return next(self._decoded, None)
        except av.FFmpegError:  # The container is damaged here, and its reader may find its place again.
            self._note_damage()
            self._decoded = iter(self._decoder)
        with suppress(av.FFmpegError):
            return next(self._decoded, None)
        self._report(f"The video cannot be read past {self._seconds:.0f} s.")
        return None

    def _duration(self, decoded: av.VideoFrame) -> float:
        if self._frame_rate or not (decoded.duration and decoded.time_base):
            return 1 / (self._frame_rate or USUAL_RATE)
        return float(decoded.duration * decoded.time_base)

    def _note_damage(self) -> None:
        # A recorder may begin a file between two keyframes, which is no damage.
        if self._first is not None and self._damaged is None:
            self._damaged = self._seconds

    def _report_damage(self) -> None:
        if self._damaged is not None:
            self._report(f"The video is damaged near {self._damaged:.0f} s. What cannot be read there is skipped.")
        self._damaged = None
