"""Calculates workbooks without a spreadsheet program."""
