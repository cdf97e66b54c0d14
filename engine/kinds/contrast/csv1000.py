"""The CSV-1000 chart: its rows, and the log CS of each score (VectorVision's figures)."""

from engine.kinds.contrast.measurement import Value

PROTOCOL = "csv-1000"

ROWS_CPD = {"A": 3.0, "B": 6.0, "C": 12.0, "D": 18.0}
# 0: not even the sample patch was seen. S: only the sample.
SCORES = ("0", "S", "1", "2", "3", "4", "5", "6", "7", "8")

_FROM_SAMPLE_UP = {
    3.0: (0.70, 1.00, 1.17, 1.34, 1.49, 1.63, 1.78, 1.93, 2.08),
    6.0: (0.91, 1.21, 1.38, 1.55, 1.70, 1.84, 1.99, 2.14, 2.29),
    12.0: (0.61, 0.91, 1.08, 1.25, 1.40, 1.54, 1.69, 1.84, 1.99),
    18.0: (0.17, 0.47, 0.64, 0.81, 0.96, 1.10, 1.25, 1.40, 1.55),
}
LOG_CS = {cpd: (round(row[0] - 0.3, 2), *row) for cpd, row in _FROM_SAMPLE_UP.items()}


def value_of(row: str, score: str) -> Value:
    return Value(ROWS_CPD[row], LOG_CS[ROWS_CPD[row]][SCORES.index(score)])


def score_of(frequency_cpd: float, log_cs: float) -> str:
    return SCORES[LOG_CS[frequency_cpd].index(log_cs)]


def floor(frequency_cpd: float) -> float:
    """Below this, a row gives only S or 0, which say no more than that log CS is lower."""
    return sum(LOG_CS[frequency_cpd][1:3]) / 2 if frequency_cpd in LOG_CS else 0.0


def bounds(frequency_cpd: float, log_cs: float) -> tuple[float, float]:
    """The range that a score stands for. The chart's floor and ceiling leave one end open."""
    row = LOG_CS[frequency_cpd]
    place = row.index(log_cs)
    low = (row[place - 1] + log_cs) / 2 if place > 1 else -float("inf")
    return low, (row[place + 1] + log_cs) / 2 if place < len(row) - 1 else float("inf")
