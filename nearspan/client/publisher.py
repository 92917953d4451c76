"""Publishing a gallery's sightings or passages to an MQTT broker."""

import json
import time
from dataclasses import dataclass

from nearspan.client.home_assistant import Discovery, event_type
from nearspan.client.mqtt import ANSWER_SECONDS, Connection, topic_of
from nearspan.client.passages import ReceivedPassage
from nearspan.schemas.sightings import Sighting


@dataclass(frozen=True)
class Publisher:
    """Neither is ever retained."""

    connection: Connection
    discovery: Discovery | None

    def deliver(self, gallery: str, sighting: Sighting) -> None:
        """Try until the broker has read it."""
        payload = json.dumps({"type": "sighting", "gallery": gallery, **vars(sighting)})
        self.connection.publish_surely(topic_of(gallery, sighting.source), payload)

    def deliver_by(self, deadline: float, gallery: str, passage: ReceivedPassage) -> bool:
        """It is published once, and only to a broker that has answered just now."""
        if self.discovery:
            self.discovery.announce(passage.source)
        kind = {"type": "passage", "event_type": event_type(passage.subject)}
        payload = json.dumps({**kind, "gallery": gallery, **passage.as_sent()})
        while (left := deadline - time.time()) > 0:
            if self.connection.is_answering(min(left, ANSWER_SECONDS)) and time.time() < deadline:
                return self.connection.publish(topic_of(gallery, passage.source), payload)
        return False
