"""Workbooks that we write: study templates, reports and the formula export."""
