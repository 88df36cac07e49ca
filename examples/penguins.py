"""Which measurements tell a penguin's species? The table has text, ties and gaps."""

from pathlib import Path

import pandas as pd

import mireg

penguins = pd.read_csv(Path(__file__).parent / "data" / "penguins.csv")

ranking = mireg.rank_features(penguins, "species", pvalues=True, base=2)
print(f"Species holds {mireg.entropy(penguins['species'], base=2):.2f} bits. Each column tells:")
print(ranking[["mi", "n", "kind", "qvalue"]].round(3))

# The body measurements overlap: a heavy penguin has long flippers. Forward selection asks what
# each one adds to those chosen before it.
chosen = mireg.rank_features(penguins, "species", select=3, base=2).dropna(subset="step")
print("\nThe best three together:")
print(chosen[["mi", "gain"]].round(3))
