"""What asv measures at each commit."""

import sys
from pathlib import Path

# asv makes only this folder importable, and the workloads lie above it. The checkout goes last on
# the path, so that `import mireg` still finds the commit under test and not the working tree.
sys.path.append(str(Path(__file__).parents[2]))
