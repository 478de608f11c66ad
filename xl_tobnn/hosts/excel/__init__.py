"""The Excel add-in: thin VBA in an .xlam, and the Python that answers it over xlwings' COM server."""
