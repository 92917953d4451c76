"""Stand-in cameras on loopback, which ask for a password and send whatever picture they are showing."""

import base64
import io
import struct
import threading
import time
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

PASSWORD = "hunter2-secret"
FRAME_SECONDS = 0.05
RTP_CLOCK, RTP_PAYLOAD = 90_000, 1200


class Camera(ThreadingTCPServer):
    """`scheme` is http, for MJPEG, or rtsp. While `picture` is None it hangs up."""

    daemon_threads = True

    def __init__(self, scheme, picture):
        super().__init__(("127.0.0.1", 0), Mjpeg if scheme == "http" else Rtsp)
        self.address = f"{scheme}://admin:{PASSWORD}@127.0.0.1:{self.server_address[1]}/live"
        self.picture, self.sent = picture, 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def frames(self):
        while (picture := self.picture) is not None:
            picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85, subsampling="4:2:0")
            yield file.getvalue(), picture.size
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
        for data, _ in self.server.frames():
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(data), data)
            )
        return True


class Rtsp(Guarded):
    """JPEG over RTP (RFC 2435), interleaved on the RTSP connection."""

    def answer(self, method):
        if method == "DESCRIBE":
            described = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 26\r\na=control:track\r\n"
            self.reply("Content-Type: application/sdp", f"Content-Length: {len(described)}", body=described)
        elif method == "SETUP" and "TCP" not in self.headers["transport"]:
            self.reply(status="461 Unsupported Transport")
        else:
            self.reply("Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        if method != "PLAY":
            return False
        number = 0
        for frame, (data, size) in enumerate(self.server.frames()):
            payloads = list(_payloads(data, size))
            for payload in payloads:
                kind = 26 | 0x80 * (payload is payloads[-1])
                packet = struct.pack(">BBHII", 0x80, kind, number % 2**16, int(frame * FRAME_SECONDS * RTP_CLOCK), 1)
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet + payload)) + packet + payload)
                number += 1
        return True


def _payloads(jpeg, size):
    header, _, scan = jpeg.partition(b"\xff\xda\x00\x0c")
    tables = b"".join(part[1:65] for part in header.split(b"\xff\xdb\x00\x43")[1:])
    for offset in range(0, len(scan := scan[10:-2]), RTP_PAYLOAD):
        first = b"" if offset else struct.pack(">BBH", 0, 0, len(tables)) + tables
        yield (
            struct.pack(">IBBBB", offset, 1, 255, size[0] // 8, size[1] // 8)
            + first
            + scan[offset : offset + RTP_PAYLOAD]
        )
