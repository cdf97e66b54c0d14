"""The patient list and the patient page."""
