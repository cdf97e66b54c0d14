"""What the DICOM receiver and the sender of reports share."""

import logging
import re
from typing import TYPE_CHECKING, Any

from engine import __version__
from engine.errors import SightcastError

if TYPE_CHECKING:
    from pynetdicom import AE

OWN_TITLE = "SIGHTCAST"
USUAL_PORT = 11112
EVERY_NETWORK = "0.0.0.0"
VERIFICATION = "1.2.840.10008.1.1"
LITTLE_ENDIAN = ["1.2.840.10008.1.2.1", "1.2.840.10008.1.2"]  # explicit, then implicit
# A UID made from a UUID, which needs no registration (PS3.5 B.2).
IMPLEMENTATION_UID = "2.25.262231753304655363191276688281839218922"
_PATIENCE_SECONDS = 60  # for any answer from the other side
_CONNECTING_SECONDS = 10


def checked_title(text: str) -> str:
    """An application entity's title is the name by which DICOM devices know each other."""
    if not re.fullmatch(r"[ -\[\]-~]{1,16}", title := text.strip()):
        raise SightcastError(
            f"“{title[:40]}” is not an AE title, which has 1 to 16 characters, with no accents "
            "and no backslash."
        )
    return title


def checked_port(port: int | str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", text := str(port).strip()) and 0 < int(text) < 2**16):
        raise SightcastError(f"“{text[:40]}” is not a port, which is a number from 1 to 65535.")
    return int(text)


def application_entity(title: str) -> "AE":
    from pynetdicom import AE, _config

    # The library's messages can quote a patient's details, so they must reach no log.
    _config.LOG_HANDLER_LEVEL = "none"
    logging.getLogger("pynetdicom").propagate = False
    entity = AE(title)
    entity.implementation_class_uid = IMPLEMENTATION_UID
    entity.implementation_version_name = f"SIGHTCAST {__version__}"[:16]
    entity.connection_timeout = _CONNECTING_SECONDS
    entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = _PATIENCE_SECONDS
    return entity


def hang_up(association: Any) -> None:
    """Ends an association at once, whether or not the two sides have agreed on it yet."""
    if association.is_established:
        association.abort()
    else:
        association.dul.socket.close()
