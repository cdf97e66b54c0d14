"""Files that are not tables: DICOM, PDF and XML, as far as no kind of test is concerned."""
