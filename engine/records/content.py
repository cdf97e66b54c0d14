"""Tests, events and headlines as the JSON text that their rows hold."""

import datetime as dt

from cattrs.preconf.json import make_converter
from cattrs.strategies import use_class_methods

_converter = make_converter(detailed_validation=False)
_converter.register_unstructure_hook(dt.time, dt.time.isoformat)
_converter.register_structure_hook(dt.time, lambda text, _: dt.time.fromisoformat(text))
use_class_methods(_converter, "from_json", "to_json")

dumps = _converter.dumps
loads = _converter.loads
