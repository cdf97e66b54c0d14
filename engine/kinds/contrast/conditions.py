"""What the words for a test's condition add to ordinary viewing, in daylight without glare."""

import re

from engine.measurements import fold

_NO_GLARE = re.compile(
    r"\b(?:no|non|without|w/o|sans|sin|sem|senza|ohne)[\W_]*(?:glare|blendung|eblouissement)"
    r"|glare[\W_]*(?:off|no|none|absent)\b"
)
# Any luminance from 50 cd/m² up is daylight.
_ORDINARY = re.compile(
    r"(?:ph|f)otopi\w*|day|daylight|daytime|standard|normal|ordinary|default|regular|plain|none"
    r"|no|off|without|room|light|lighting|luminance|conditions?|test|with|and|on|in|under"
    r"|(?:[5-9]\d|[1-9]\d\d)cd"
)


def departures(condition: str) -> frozenset[str]:
    """Such as "mesopic" and "glare". There are none in "Photopic, no glare"."""
    text = re.sub(r"\s*cd[\s/.]*m[-−^]*2?", "cd", _NO_GLARE.sub(" ", fold(condition)))
    words = re.findall(r"[^\W_]+|[+]$", text.replace("withglare", "glare"))
    return frozenset(word for word in words if not _ORDINARY.fullmatch(word))
