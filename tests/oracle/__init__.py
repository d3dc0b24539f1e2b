"""A NumPy solver for halox's run files, which follows docs/run-files.md and shares no code with halox.

It works in double whatever `grid.precision` says, and expects a valid file in the plain spellings.
"""
