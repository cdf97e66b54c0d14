"""Names the series that a field belongs to, from its pattern, stimulus and perimeter."""

import re
from functools import lru_cache

from engine.kinds.fields.measurement import STANDARD_PATTERN
from engine.measurements import fold
from engine.reading import cells
from engine.reading.cells import BadValueError

GRID = re.compile(r"(?<!\d)(?<!\d-)(10|24|30|60)\s*[-–−_.]\s*([124]c?)(?!-?\d)", re.IGNORECASE)
STRATEGY = re.compile(r"sita[- ]?[a-z]*|full threshold|fastpac")
SCREENING = re.compile(
    r"screen|supra[- ]?threshold|(two|three|2|3)[- ]?zone|(one|two|1|2)[- ]?level|esterman"
    r"|quantify defect|\b[cp]-?(40|60|64|76|80)\b|\b(ff|full field)[- ]?(81|120|135|246)\b"
)
OCTOPUS_PATTERN = re.compile(r"g[12p]?|32|m[12]?|lvc")
SIZES = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V"}
VARIANTS = {
    "swap": "SWAP",
    "blue": "SWAP",
    "fdt": "FDT",
    "red": "red",
    "nonstandard": "non-standard",
}

_MAKERS = {
    **dict.fromkeys(["octopus", "eyesuite", "haag"], "Octopus"),
    **{
        name: name.capitalize()
        for name in ("matrix", "medmont", "compass", "henson", "kowa", "oculus")
    },
}
_HUMPHREY = re.compile(r"h[ua]mph|zeiss|(?<![a-z])(hfa|hvf|czm|forum\b|field analy[sz]er)")
# Words that go with any perimeter's name, or that say where it stands.
_COMMON_WORDS = re.compile(
    r"the|perimet\w*|device|machine|instrument|unit|model|visual|fields?|vf|sap|auto\w*"
    r"|static|test|no|nr|sn|serial|id|i+|unknown|not|recorded"
)
_PLACE = re.compile(r"\b(room|lane|bay|clinic|site|floor|station)(?![a-z])")
# Words that stand before a pattern without naming a perimeter.
_PATTERN_WORDS = re.compile(r"centr\w*|macula\w*|periph\w*|threshold|sita|standard|full|c")
# A model's number is no stimulus size, and these words say nothing of a test's points.
_NO_PATTERN = re.compile(
    r"(?i)\b((hfa|hvf|humphrey)([ -]?(i{1,3}(-?i)?|[23])(?![-\d]))?|(?<!full )(?<!supra.)threshold"
    r"|sap|vf|visual fields?|perimetry|test|routine|repeat|baseline|follow[- ]?up)\b"
)
_STATED = re.compile(r"(?<![\d-])(?:10|24|30)-2c?(?![-./]?\d)|\b(?:swap|fdt|size v)\b")


def pattern_words(cell: str) -> str:
    """What a cell for the pattern says of it, which may be nothing."""
    name = "" if cells.is_missing(cell) else " ".join(_NO_PATTERN.sub("", cells.text(cell)).split())
    return name if any(map(str.isalnum, name)) else ""


def stated_in(text: str) -> str:
    """The pattern and stimulus in a title, a heading or an MD's cell, unless it lists several."""
    found = dict.fromkeys(_STATED.findall(fold(text[: cells.LONGEST_TEXT])))
    is_list = sum(map(bool, map(GRID.match, found))) > 1
    return "" if is_list else " ".join(found)


def states_nothing_else(title: str) -> bool:
    """Whether a title has only words that any list of fields might have, beside its pattern."""
    rest = _NO_PATTERN.sub("", STRATEGY.sub("", _STATED.sub("", fold(title))))
    return not re.sub(r"\b(results?|tests|fields?|central|data|mds?|sheet ?\d*)\b|\W", "", rest)


@lru_cache(maxsize=1024)
def protocol_of(pattern: str, size: str = "", device: str = "", strategy: str = "") -> str:
    """Tests share a trend only where their pattern, stimulus and maker agree."""
    name = pattern_words(pattern)
    words = _words(f"{name} {size} {device} {strategy}")
    maker = next((_MAKERS[word] for word in words if word in _MAKERS), maker_of(device))
    variant = next((VARIANTS[word] for word in words if word in VARIANTS), "")
    if stated := re.search(r"\bsize\s*(\w+)|\b(i{1,3}|iv|v)\b", fold(name)):
        size, name = stated[1] or stated[2], name[: stated.start()] + name[stated.end() :]
    elif not size and (stated := re.search(r"\bsize\s*(\w+)", fold(strategy))):
        size = stated[1]
    if grid := GRID.search(fold(name)):
        name = f"{grid[1]}-{grid[2].upper()}"
    elif name in ("10", "24", "30"):
        name += "-2"
    elif re.fullmatch(r"\d+[-/ .]\w+([-/ .]\d+)?.*|[a-z]{3}-\d+", fold(name)):
        raise BadValueError(f"the pattern “{name}” looks like 24-2 or 10-2 turned into a date")
    else:
        name = " ".join(w for w in name.split() if fold(w) not in _MAKERS | VARIANTS)
        if OCTOPUS_PATTERN.fullmatch(fold(name)) and maker in ("", *_MAKERS.values()):
            name, maker = name.upper(), "Octopus"
    sizes = [SIZES.get(w, w) for w in re.findall(r"\b(?:I{1,3}|IV|V|[1-5])\b", size.upper())]
    size = f"size {sizes[0]}" if sizes and sizes[0] != "III" else ""
    return " ".join(filter(None, [maker, name or STANDARD_PATTERN, variant, size]))


def is_listed(device: str) -> bool:
    """Whether the text names a perimeter that we know, a Humphrey included."""
    return bool(_HUMPHREY.search(fold(device)) or _MAKERS.keys() & _words(device))


def maker_of(device: str) -> str:
    """Empty for a Humphrey, and for text that names no perimeter, such as a room or a serial
    number. One that we do not list goes by its first word, which its models have in common."""
    folded = fold(device[: cells.LONGEST_TEXT])
    if listed := next((_MAKERS[word] for word in _words(folded) if word in _MAKERS), None):
        return listed
    if cells.is_missing(device) or _HUMPHREY.search(folded):
        return ""
    named = _PLACE.split(folded)[0]
    for word, number in re.findall(r"([^\W\d_]+)[- ]?(\d*)", named):
        if not (_COMMON_WORDS.fullmatch(word) or word in VARIANTS):
            return word.capitalize()[:30] if len(word) > 3 else word.upper() + number[:6]
    return ""


def maker_before(protocol: str) -> str:
    """The perimeter in a series' own name, such as "Optopol 24-2", when that is typed back."""
    first, _, rest = protocol.strip().partition(" ")
    is_named = rest and GRID.match(rest) and not _PATTERN_WORDS.fullmatch(fold(first))
    return first if is_named else ""


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", fold(text))
