#!/usr/bin/env python3
"""`curvtool table`, as a script."""

from checkout import run

if __name__ == "__main__":
    run("table")
