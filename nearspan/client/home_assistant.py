"""Home Assistant's MQTT discovery: each source is a device, with an event entity for its passages.

The formats are those of home-assistant.io/integrations/mqtt, event.mqtt and binary_sensor.mqtt.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from nearspan.client.mqtt import OFFLINE, ONLINE, Connection, topic_of
from nearspan.schemas.passages import Source

NAMED, UNKNOWN = "named", "unknown"


def event_type(subject: str | None) -> str:
    return UNKNOWN if subject is None else NAMED


class Discovery:
    """What it has the broker retain names sources, and no person."""

    def __init__(self, connection: Connection, prefix: str, gallery: str) -> None:
        self._connection, self._prefix, self._gallery = connection, prefix, gallery
        self._listed: set[str] = set()

    def announce(self, source: str) -> None:
        described = {"name": "Passage", "state_topic": topic_of(self._gallery, source), "event_types": [NAMED, UNKNOWN]}
        self._describe("event", source, described)

    def show(self, sources: Sequence[Source]) -> None:
        """Announce these, each with whether it is online if it can say so. Withdraw any that has been forgotten."""
        for source in sources:
            self.announce(source.name)
            if source.heartbeats:
                state = self._state_topic(source.name)
                self._connection.set_state(state, ONLINE if source.online else OFFLINE)
                described = {"name": "Online", "state_topic": state, "device_class": "connectivity"}
                self._describe(
                    "binary_sensor", source.name, {**described, "payload_on": ONLINE, "payload_off": OFFLINE}
                )
        gone, self._listed = self._listed, {source.name for source in sources}
        for name in gone - self._listed:
            for topic in (
                *(self._config_topic(one, name) for one in ("event", "binary_sensor")),
                self._state_topic(name),
            ):
                self._connection.set_state(topic, "")

    def _describe(self, component: str, source: str, entity: dict[str, Any]) -> None:
        device = self._device_id(source)
        config = {
            **entity,
            "unique_id": f"{device}_{component}",
            "availability_topic": self._connection.status_topic,
            "device": {"identifiers": [device], "name": source, "manufacturer": "nearspan", "model": self._gallery},
            "origin": {"name": "nearspan"},
        }
        self._connection.set_state(self._config_topic(component, source), json.dumps(config))

    def _config_topic(self, component: str, source: str) -> str:
        return f"{self._prefix}/{component}/{self._device_id(source)}_{component}/config"

    def _state_topic(self, source: str) -> str:
        return f"nearspan-notify/{self._device_id(source)}/state"

    def _device_id(self, source: str) -> str:
        """An id may hold only ASCII letters, digits, _ and -."""
        return "nearspan_" + hashlib.sha256(f"{self._gallery}/{source}".encode()).hexdigest()[:16]
