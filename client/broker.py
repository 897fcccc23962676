"""The broker, as the workers, the relay and subscribers all connect to it."""

import logging
import time
from collections.abc import Callable
from typing import Any

from kombu.connection import Connection
from kombu.entity import Exchange
from kombu.exceptions import OperationalError
from kombu.messaging import Producer

from ..settings import Settings

EVENTS = Exchange("kintag.events", "topic", durable=True)
"""Routing keys are TASK.STATUS, such as `tag.done`. A message holds a list of event records."""
SUBSCRIBER_PREFIX = "kintag.events."
"""Of the names of subscribers' queues."""
ABANDONED_SECONDS = 7 * 24 * 3600

log = logging.getLogger(__name__)


def transport_options(settings: Settings) -> dict[str, Any]:
    if settings.broker.startswith("amqp"):
        return {"confirm_publish": True}
    # Postgres knows what was lost, so Valkey needn't keep a copy of each unacknowledged message.
    return {"ack_emulation": False, "socket_timeout": 15, "socket_connect_timeout": 5}


def connect_broker(settings: Settings) -> Connection:
    """A lazy connection that fails at once, and leaves it to the caller to try again."""
    return Connection(
        settings.broker, transport_options=transport_options(settings) | {"max_retries": 0}
    )


def broker_errors(connection: Connection) -> tuple[type[BaseException], ...]:
    return (OperationalError, OSError, *connection.connection_errors, *connection.channel_errors)


def publish_for_ever(settings: Settings, publish: Callable[[Producer], object]) -> None:
    """Run `publish`, and again on a new connection whenever the broker has been away."""
    warned = False
    while True:
        broker = connect_broker(settings)
        try:
            producer = Producer(broker.default_channel)
            warned = False
            publish(producer)
        except broker_errors(broker) as error:
            if not warned:
                log.warning("The broker is unavailable (%s). Jobs wait in the database.", error)
            warned = True
        broker.collect()
        time.sleep(0.5)
