"""The parts of plot.py. docs/plots.md is its manual."""


class BadInput(Exception):
    """One line for the user, with the cause and the fix."""
