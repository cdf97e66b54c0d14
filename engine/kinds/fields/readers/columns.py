"""The columns of a table of visual fields."""

from engine.reading.columns import ColumnName, Vocabulary

COLUMNS = (
    ColumnName("md", "MD (dB)", "md meandeviation mddb | mtd meantotaldeviation"),
    ColumnName("psd", "PSD (dB)", "psd patternstandarddeviation psddb"),
    ColumnName("vfi", "VFI (%)", "vfi visualfieldindex"),
    ColumnName("iop", "IOP (mmHg)", "iop intraocularpressure iopmmhg"),
    ColumnName(
        "false_positives",
        "False positives (%)",
        "falsepositives falsepositive falsepos falsepositiverate falseposerrors fp fpr fprate",
    ),
    ColumnName(
        "false_negatives",
        "False negatives (%)",
        "falsenegatives falsenegative falseneg falsenegativerate falsenegerrors fn fnr fnrate",
    ),
    ColumnName(
        "fixation_losses", "Fixation losses (%)", "fixationlosses fixationloss fixationlossrate fl"
    ),
    ColumnName(
        "pattern",
        "Pattern",
        "pattern testpattern grid testgrid | program programme || testtype testname",
    ),
    ColumnName("size", "Stimulus size", "stimulussize | size || stimulus"),
    ColumnName("strategy", "Strategy", "strategy teststrategy"),
)
LABELS = Vocabulary(COLUMNS).labels
