"""Worksheet functions: their registry, the one dispatcher and a workbook's stored models."""
