"""Where the Stan programs, shipped priors and icons are installed."""

from pathlib import Path

ROOT = Path(__file__).parent
PROGRAMS = ROOT / "bin"
PRIORS = ROOT / "priors"
ICONS = ROOT / "icons"
