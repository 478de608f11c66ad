"""The part that is copied into LibreOffice's profile and runs in LibreOffice's own Python.

That Python may be as old as 3.8, and has only `uno` and the standard library.
"""
