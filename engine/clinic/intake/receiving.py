"""The DICOM receiver, to which a perimeter or an archive sends tests over the network.

A sender may delete its copy once it is told of success. So success is answered only after the
transaction has committed that holds the object's test, or the object itself in the inbox.
"""

import ipaddress
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from socketserver import BaseServer
from typing import Any, Self
from weakref import WeakKeyDictionary

from engine import log
from engine.clinic.clinic import Clinic
from engine.clinic.dicom_network import (
    EVERY_NETWORK,
    LITTLE_ENDIAN,
    OWN_TITLE,
    USUAL_PORT,
    VERIFICATION,
    application_entity,
    checked_port,
    checked_title,
    hang_up,
)
from engine.clinic.intake.importing import Batch, FileReport
from engine.errors import SightcastError, UnreachableError
from engine.reading.answers import Answers
from engine.reading.table import LARGEST_BYTES
from engine.summary import in_words
from engine.system import native

# The statuses of PS3.4 B.2.3, and the reasons for a rejection of PS3.8 9.3.4.
_STORED, _OUT_OF_RESOURCES = 0x0000, 0xA700
_UNKNOWN_CALLER, _UNKNOWN_CALLED = 3, 7
# Static perimetry and PDF, and the raw data and eye photographs that an HFA3 sends beside them.
_CLASSES = [f"1.2.840.10008.5.1.4.1.1.{end}" for end in ("80.1", "104.1", "66")]
_PHOTOGRAPHS = [f"1.2.840.10008.5.1.4.1.1.77.1.5.{end}" for end in ("1", "2")]
_JPEG = "1.2.840.10008.1.2.4.50"


@dataclass(frozen=True)
class Sender:
    title: str
    address: str = ""  # with none, the title is accepted from any address

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "HFA3" or "HFA3@192.168.1.20"."""
        title, at, address = text.partition("@")
        return cls(checked_title(title), _checked_address(address) if at else "")

    def __str__(self) -> str:
        return f"{self.title}@{self.address}" if self.address else self.title


@dataclass(frozen=True)
class Listening:
    """Whom the receiver takes objects from, and where it waits for them."""

    senders: tuple[Sender, ...]
    title: str = OWN_TITLE
    port: int = USUAL_PORT
    address: str = EVERY_NETWORK

    @classmethod
    def parse(cls, senders: Sequence[str], title: str, port: int | str, address: str) -> Self:
        if not (named := tuple(Sender.parse(text) for text in senders if text.strip())):
            raise SightcastError("Name at least one sender by its AE title. No other is accepted.")
        return cls(named, checked_title(title), checked_port(port), _checked_address(address))

    def __str__(self) -> str:
        return f"Receiving {self.details}"

    @property
    def details(self) -> str:
        senders = in_words([f"“{sender}”" for sender in self.senders])
        return f"from {senders} as “{self.title}” on port {self.port}"

    def admits(self, title: str, address: str) -> bool:
        return bool({Sender(title), Sender(title, address)} & set(self.senders))


class Receiver:
    """Listens on threads of its own from when it is made until it is closed.

    `on_arrival` and `on_trouble` are called on those threads. The text of a trouble names no
    patient.
    """

    def __init__(
        self,
        clinic: Clinic,
        listening: Listening,
        on_arrival: Callable[[FileReport], object],
        on_trouble: Callable[[str], object],
    ) -> None:
        self.listening = listening
        self._clinic, self._on_arrival, self._on_trouble = clinic, on_arrival, on_trouble
        self._storing = threading.Lock()
        self._is_closed = False
        # What one association brings is one import, which can be undone as one.
        self._batches: WeakKeyDictionary[object, Batch] = WeakKeyDictionary()
        self._server = self._listen()
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Waits for an object that is being stored. A sender who is cut off keeps its copy."""
        BaseServer.shutdown(self._server)
        self._server.server_close()
        self._thread.join()
        with self._storing:
            self._is_closed = True
        for association in self._server.active_associations:
            hang_up(association)

    def _listen(self) -> Any:
        from pynetdicom import evt
        from pynetdicom.transport import ThreadedAssociationServer

        class Server(ThreadedAssociationServer):
            def service_actions(self) -> None:
                """The library collects garbage here, which on this thread would break Qt."""

            def server_bind(self) -> None:
                """The library's own would let a second receiver have the same port on Windows."""
                assert self.socket
                native.reserve_port(self.socket)
                self.socket.settimeout(self.ae.network_timeout)
                self.socket.bind(self.server_address)

        listening = self.listening
        entity = application_entity(listening.title)
        for sop_class in (VERIFICATION, *_CLASSES):
            entity.add_supported_context(sop_class, LITTLE_ENDIAN)
        for sop_class in _PHOTOGRAPHS:
            entity.add_supported_context(sop_class, [*LITTLE_ENDIAN, _JPEG])
        handlers: list[Any] = [(evt.EVT_REQUESTED, self._admit), (evt.EVT_C_STORE, self._store)]
        try:
            return entity.make_server(
                (listening.address, listening.port), evt_handlers=handlers, server_class=Server
            )
        except OSError as error:
            raise SightcastError(
                f"The receiver cannot listen on port {listening.port} of {listening.address}: "
                f"{error.strerror}. Another program, or another Sightcast, may be using it."
            ) from error

    def _admit(self, event: Any) -> None:
        peer = event.assoc.requestor
        caller, called = peer.primitive.calling_ae_title, peer.primitive.called_ae_title
        if not self.listening.admits(caller, peer.address):
            reason, why = _UNKNOWN_CALLER, "it is not a named sender"
        elif called != self.listening.title:
            reason, why = _UNKNOWN_CALLED, f"it asked for “{called}”, not “{self.listening.title}”"
        else:
            self._batches[event.assoc] = Batch(self._clinic)
            return
        event.assoc.acse.send_reject(1, 1, reason)
        self._on_trouble(f"Turned away “{caller}” at {peer.address}: {why}.")
        event.assoc.kill()

    def _store(self, event: Any) -> int:
        sender = event.assoc.requestor.ae_title
        try:
            with self._storing:
                report = self._take(self._batches[event.assoc], sender, event.encoded_dataset())
        except Exception as error:  # whatever went wrong, the sender must keep its copy
            log.error("A received object could not be stored", error)
            why = error if isinstance(error, SightcastError) else "The fault was unexpected."
            self._on_trouble(f"An object from “{sender}” was refused, and stays with it. {why}")
            return _OUT_OF_RESOURCES
        self._on_arrival(report)
        return _STORED

    def _take(self, batch: Batch, sender: str, content: bytes) -> FileReport:
        if self._is_closed:
            raise UnreachableError("The receiver is stopping.")
        self._clinic.require_folder()  # a database that has been moved away would still take writes
        if len(content) > LARGEST_BYTES:
            raise SightcastError(f"It is over the limit of {LARGEST_BYTES >> 20} MB.")
        name = Path(f"Sent by {sender.replace('/', ' ')}")
        report = batch.take(name, content, Answers(), unattended=True)
        if report.tally.question:  # the inbox keeps no copy of such an object
            raise SightcastError("It has the ID of a patient who was erased.")
        return report


def _checked_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text.strip()))
    except ValueError:
        raise SightcastError(
            f"“{text.strip()[:50]}” is not an IP address, such as 192.168.1.20."
        ) from None
