"""Who may do what in a shared clinic. `grants.py` has the server enforce the same limits."""

from enum import StrEnum

from engine.records.acts import Act

# An act that is in none of these sets is for administrators alone.
_EVERYONE = {
    Act.VIEW_PATIENT,
    Act.IMPORT,
    Act.HOLD_FILE,
    Act.NOTE_WATCHED_FILE,
    Act.UPDATE_RESULTS,
    Act.EXPORT_LIST,
    Act.BACK_UP_DAILY,
}
_TECHNICIAN = _EVERYONE | {
    Act.DISCARD_FILE,
    Act.FORGET_LAYOUTS,
    Act.ADD_PATIENT,
    Act.EDIT_PATIENT,
    Act.ADD_TEST,
    Act.CORRECT_TEST,
    Act.ADD_EVENT,
    Act.VIEW_ALL,
    Act.COPY_SUMMARY,
    Act.COPY_REPORT,
    Act.EXPORT_ORIGINAL,
    Act.EXPORT_WAITING,
}
_SENDING = {Act.SEND_REPORT, Act.ARCHIVE_REPORT}
_CLINICIAN = _TECHNICIAN | {
    *_SENDING,
    Act.EXCLUDE_TEST,
    Act.INCLUDE_TEST,
    Act.CHOOSE_BASELINES,
    Act.REMOVE_EVENT,
    Act.COMMENT,
    Act.REVIEW,
    Act.REOPEN,
    Act.ISSUE_REPORT,
    Act.KEEP_PRIOR,
    Act.SAVE_STUDY,
    Act.REMOVE_STUDY,
    Act.EXPORT_WRITEUP,
}


class Role(StrEnum):
    UNATTENDED = "unattended"
    TECHNICIAN = "technician"
    CLINICIAN = "clinician"
    ADMINISTRATOR = "administrator"

    @property
    def summary(self) -> str:
        return _SUMMARIES[self]

    def may(self, act: Act) -> bool:
        return self is Role.ADMINISTRATOR or act in _ACTS[self]

    def refusal(self, user: str, act: Act) -> str:
        people = (Role.TECHNICIAN, Role.CLINICIAN, Role.ADMINISTRATOR)
        least = next(role for role in people if role.may(act))
        return (
            f"The user “{user}” may not do that. It takes the role {least}, and theirs is {self}. "
            "The database's owner can change a role."
        )


_ACTS = {
    Role.UNATTENDED: _EVERYONE | _SENDING | {Act.BACK_UP},
    Role.TECHNICIAN: _TECHNICIAN,
    Role.CLINICIAN: _CLINICIAN,
}
_SUMMARIES = {
    Role.UNATTENDED: "For programs, which import, analyse, back up and send reports.",
    Role.TECHNICIAN: "Imports, adds and corrects patients and tests.",
    Role.CLINICIAN: "Also reviews, excludes tests and issues reports.",
    Role.ADMINISTRATOR: "Also merges, erases, undoes imports, exports in bulk and switches priors.",
}
