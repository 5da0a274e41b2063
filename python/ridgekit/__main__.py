"""`python -m ridgekit`."""

import sys

from ridgekit.cli import main

if __name__ == "__main__":
    sys.exit(main())
