"""Runs the command as ``python -m fastcombine``."""

from ._cli import main

main()
