import sys

from cnw.report import main

sys.exit(main())
