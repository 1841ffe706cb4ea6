#!/usr/bin/env python
"""`curvtool table`, as a script."""

import sys

from curvtool.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["table", *sys.argv[1:]]))
