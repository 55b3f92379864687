"""Plant the paper's situation in a corpus: mirror every clip of half its signers (or sessions, if it names none).

python examples/plant_mirrored.py CORPUS.npz PLANTED.npz
"""

import sys
from pathlib import Path

import numpy as np

from signlab.models.npz import read_npz, write_npz

corpus = read_npz(Path(sys.argv[1]))
groups = corpus.signer if (corpus.signer != "").any() else corpus.columns["session"]
half = np.random.default_rng(0).permutation(np.unique(groups))[::2]
mirrored = np.isin(groups, half)
write_npz(corpus.mirrored(mirrored), Path(sys.argv[2]))
print(f"Mirrored {mirrored.sum()} of {len(corpus)} clips.")
