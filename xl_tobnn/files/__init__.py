"""Data files and databases in and out, and workbook packages patched."""
