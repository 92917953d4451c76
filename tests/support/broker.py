"""A real Mosquitto on loopback, and a subscriber to all that it carries."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.server import free_port, wait_until

# Debian and conda-forge both put the broker in an sbin folder.
SEARCHED = [path for one in os.get_exec_path() for path in (one, str(Path(one).parent / "sbin"))]
MOSQUITTO = shutil.which("mosquitto", path=os.pathsep.join(SEARCHED))


class Broker:
    def __init__(self, home, anonymous=True):
        self.port, self._settings, self.process = free_port(), home / "mosquitto.conf", None
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous {str(anonymous).lower()}\n")

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._settings], stderr=subprocess.DEVNULL)
        wait_until(self._is_up, 30, "the broker")
        return self

    def _is_up(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def subscribed(self):
        heard, ready, client = Heard(), threading.Event(), Client(CallbackAPIVersion.VERSION2)
        client.on_message, client.on_subscribe = lambda _, __, message: heard.append(message), lambda *_: ready.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            assert ready.wait(30)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


class Heard(list):
    def events(self):
        return [(one.topic, json.loads(one.payload)) for one in self if one.topic.startswith("nearspan/")]

    def last(self, topic):
        return next((one.payload.decode() for one in reversed(self) if one.topic == topic), None)

    def configs(self, component):
        topics = {one.topic for one in self if one.topic.startswith(f"homeassistant/{component}/")}
        return {topic: json.loads(self.last(topic)) for topic in topics if self.last(topic)}
