"""What asv measures at each commit."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]

# asv makes only this folder importable, but the workloads lie above it, and outside plugins are
# installed in .asv/plugins. Both go last, so that `import mireg` finds the commit under test.
sys.path += [str(CHECKOUT), str(CHECKOUT / ".asv" / "plugins")]
