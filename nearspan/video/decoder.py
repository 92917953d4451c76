"""From a container's packets to its video's frames, past any damage."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import av
from av.container import InputContainer

from nearspan.video.frame import Frame


class Decoder:
    """FFmpeg's errors quote the file or address, which may hold a password, so none may be shown."""

    def __init__(self, container: InputContainer, on_damage: Callable[[], object] = lambda: None) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise av.error.DecoderNotFoundError(0, "No video")
        self.stream, self._container, self._on_damage = stream, container, on_damage
        self.reached = 0.0
        """How far any stream has been read, sound included, in the container's seconds."""

    def __iter__(self) -> Iterator[av.VideoFrame]:
        """Raises where the packets end otherwise than at the end of the data."""
        return chain.from_iterable(self.by_packet())

    def by_packet(self) -> Iterator[list[av.VideoFrame]]:
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                self.reached = max(self.reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            yield self._decoded(packet) if packet.stream is self.stream else []

    def frame(self, decoded: av.VideoFrame, seconds: float) -> Frame:
        ratio = self.stream.sample_aspect_ratio or self.stream.codec_context.sample_aspect_ratio
        return Frame(decoded, seconds, float(ratio or 1), round(decoded.rotation / 90))

    def _decoded(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        try:
            frames = self.stream.decode(packet)
        except av.FFmpegError:
            self._on_damage()
            return []
        if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
            self._on_damage()
        return frames
