"""Stand-in cameras on loopback, which ask for a password and send whatever picture they are showing."""

import base64
import io
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from socketserver import StreamRequestHandler, ThreadingTCPServer

import av

PASSWORD = "hunter2-secret"
FRAME_SECONDS = 0.05
RTP_CLOCK, RTP_PAYLOAD = 90_000, 1200


class Camera(ThreadingTCPServer):
    """`scheme` is http, for MJPEG, or rtsp. While `picture` is None it hangs up.

    Over RTSP, `options` are the encoder's, and a viewer joins after the first `missed` frames.
    """

    daemon_threads = True

    def __init__(self, scheme, picture, missed=0, **options):
        super().__init__(("127.0.0.1", 0), Mjpeg if scheme == "http" else Rtsp)
        self.address = f"{scheme}://admin:{PASSWORD}@127.0.0.1:{self.server_address[1]}/live"
        self.picture, self.missed, self.options, self.sent = picture, missed, options, 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def pictures(self):
        while (picture := self.picture) is not None:
            yield picture
            self.sent += 1
            time.sleep(FRAME_SECONDS)

    def __exit__(self, *_):
        self.picture = None
        self.shutdown()
        self.server_close()


class Guarded(StreamRequestHandler):
    def handle(self):
        expected = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        with suppress(OSError):
            while self.server.picture is not None and (request := self.rfile.readline().decode().split()):
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                self.headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                self.version = request[2]
                if self.headers.get("authorization") != expected:
                    self.reply('WWW-Authenticate: Basic realm="camera"', "Content-Length: 0", status="401 Unauthorized")
                elif self.answer(request[0]):
                    return

    def reply(self, *headers, status="200 OK", body=""):
        lines = [f"{self.version} {status}", f"CSeq: {self.headers.get('cseq', 0)}", *headers, "", body]
        self.wfile.write("\r\n".join(lines).encode())


class Mjpeg(Guarded):
    def answer(self, _):
        self.reply("Content-Type: multipart/x-mixed-replace; boundary=frame")
        for picture in self.server.pictures():
            picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
            data = file.getvalue()
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(data), data)
            )
        return True


class Rtsp(Guarded):
    """H.264 over RTP (RFC 6184), interleaved on the RTSP connection."""

    def answer(self, method):
        if method == "DESCRIBE":
            described = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=control:track\r\n"
            described += "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
            self.reply("Content-Type: application/sdp", f"Content-Length: {len(described)}", body=described)
        elif method == "SETUP" and "TCP" not in self.headers["transport"]:
            self.reply(status="461 Unsupported Transport")
        else:
            self.reply("Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        if method != "PLAY":
            return False
        picture, number = self.server.picture, 0
        codec = av.CodecContext.create("libx264", "w")
        (codec.width, codec.height), codec.pix_fmt, codec.time_base = picture.size, "yuv420p", Fraction(1, 20)
        codec.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", **self.server.options}
        for frame, picture in enumerate(self.server.pictures()):
            for coded in codec.encode(av.VideoFrame.from_image(picture.convert("RGB"))):
                payloads = list(_payloads(bytes(coded))) if frame >= self.server.missed else []
                for payload in payloads:
                    kind, stamp = 96 | 0x80 * (payload is payloads[-1]), int(frame * FRAME_SECONDS * RTP_CLOCK)
                    packet = struct.pack(">BBHII", 0x80, kind, number % 2**16, stamp, 1) + payload
                    self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                    number += 1
        return True


def _payloads(coded):
    for unit in (unit.rstrip(b"\0") for unit in coded.split(b"\0\0\1")[1:]):
        if len(unit) <= RTP_PAYLOAD:
            yield unit
            continue
        for offset in range(1, len(unit), RTP_PAYLOAD):
            ends = 0x80 * (offset == 1) | 0x40 * (offset + RTP_PAYLOAD >= len(unit))
            yield bytes([unit[0] & 0xE0 | 28, ends | unit[0] & 0x1F]) + unit[offset : offset + RTP_PAYLOAD]
