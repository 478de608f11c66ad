"""The Python API: labelled data, options, models and results."""
