"""Demo patients whose fields have point data."""

from engine.clinic.demo.simulation import Case

CASES: tuple[Case, ...] = ()
