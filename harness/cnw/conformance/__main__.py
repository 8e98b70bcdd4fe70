import sys

from cnw.conformance.command import main

sys.exit(main())
