import sys

from ripplecast.cli import main

sys.exit(main())
