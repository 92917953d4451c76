"""A connection to an MQTT broker that comes back by itself."""

import socket
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from nearspan.errors import InvalidRequest

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_SECONDS = 5
LONGEST_PAUSE = 2
ANSWER_SECONDS = 2.0
ONLINE, OFFLINE = "online", "offline"  # What Home Assistant expects by default.
WRONG_LOGIN = ("Bad user name or password", "Not authorized")


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None

    @classmethod
    def at(cls, url: str, password: str | None = None) -> Self:
        """An error never quotes the address, which may hold a password."""
        with suppress(ValueError):
            parts = urlsplit(url)
            if (
                parts.scheme in PORTS
                and parts.hostname
                and not (parts.path.strip("/") or parts.query or parts.fragment)
            ):
                user, own = (unquote(text) if text else None for text in (parts.username, parts.password))
                parts.hostname.encode("idna")
                return cls(
                    parts.hostname, parts.port or PORTS[parts.scheme], parts.scheme == "mqtts", user, own or password
                )
        raise InvalidRequest(
            "The broker must be an address such as mqtt://user@host:1883 or mqtts://host, "
            "with any @, / or # in a password percent-encoded."
        )


def topic_of(gallery: str, source: str) -> str:
    """A source is one level. MQTT's own signs in it are percent-encoded."""
    return f"nearspan/{gallery}/" + "".join(quote(sign, safe="") if sign in "/+#%" else sign for sign in source)


class Connection:
    """`report` is told of each outage in a sentence, and `fail` of a login that the broker refuses.

    The broker says `offline` on `status_topic` whenever this connection ends, however it does.
    """

    def __init__(
        self, broker: Broker, name: str, report: Callable[[str], None], fail: Callable[[Exception], None]
    ) -> None:
        self.status_topic = f"nearspan-notify/{name}/status"
        self._report, self._fail, self._is_reported = report, fail, False
        self._states = {self.status_topic: OFFLINE}
        self._changed = threading.Condition()
        self._unanswered: set[int | None] = set()  # The ids of questions to the broker.
        # Under the same name, a new connection ends an old one at once, whose will could otherwise come later.
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"nearspan{name}", clean_session=True)
        client.on_socket_open, client.on_connect, client.on_unsubscribe = _tune, self._connected, self._acknowledged
        client.on_connect_fail = lambda *_: self._lost(f"Cannot reach the broker: {sys.exception()}.")
        client.on_disconnect = lambda *_: self._lost("The connection to the broker has ended.")
        client.will_set(self.status_topic, OFFLINE, retain=True)
        client.reconnect_delay_set(1, LONGEST_PAUSE)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            client.tls_set()
        client.connect_async(broker.host, broker.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def close(self) -> None:
        self._is_reported = True
        self.set_state(self.status_topic, OFFLINE)
        if self._client.is_connected():
            self.is_answering(ANSWER_SECONDS)
        self._client.disconnect()
        self._client.loop_stop()

    def set_state(self, topic: str, payload: str) -> None:
        """Have the broker retain it, or with no payload forget it. It is sent again on each new connection."""
        with self._changed:
            if self._states.get(topic) != payload:
                self._states[topic] = payload
                self.publish(topic, payload, retain=True)

    def publish(self, topic: str, payload: str, retain: bool = False) -> bool:
        """At most once. With QoS 1, the library and the broker would each keep it for whoever is away."""
        return self._client.is_connected() and not self._client.publish(topic, payload, 0, retain).rc

    def publish_surely(self, topic: str, payload: str) -> None:
        """At least once, however long that takes."""
        while not self.is_answering(ANSWER_SECONDS):
            pass
        sent = self._client.publish(topic, payload, 1)  # The library sends it again on each new connection.
        if sent.rc:
            self.publish_surely(topic, payload)
        else:
            sent.wait_for_publish()

    def is_answering(self, seconds: float) -> bool:
        """Whether the broker is there now. A dead line takes data for a while.

        MQTT's own ping is not ours to send, but a broker must answer an unsubscription too.
        """
        deadline = time.monotonic() + seconds
        with self._changed:
            if not self._changed.wait_for(self._client.is_connected, seconds):
                return False
            self._unanswered.add(question := self._client.unsubscribe(self.status_topic)[1])
            answered = self._changed.wait_for(lambda: question not in self._unanswered, deadline - time.monotonic())
            self._unanswered.discard(question)
            return answered

    def _acknowledged(self, client: Client, _: Any, message_id: int, *more: Any) -> None:
        with self._changed:
            self._unanswered.discard(message_id)
            self._changed.notify_all()

    def _connected(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason in WRONG_LOGIN:
            self._is_reported = True
            self._fail(InvalidRequest("The broker refuses the user name or the password. Check them."))
        elif reason.is_failure:
            self._lost(f"The broker refuses the connection: {reason}.")
        else:
            self._is_reported = False
            with self._changed:
                for topic, payload in self._states.items():
                    client.publish(topic, payload, 0, retain=True)
                self._changed.notify_all()
            self._report("Connected to the broker.")

    def _lost(self, why: str) -> None:
        if not self._is_reported:
            self._is_reported = True
            self._report(f"{why} Trying again.")


def _tune(client: Client, _: Any, line: Any) -> None:
    """Send at once, and on closing drop what is unsent: the system would go on trying for minutes."""
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
