"""Is handedness a direction in the embedding?"""

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.manifold import TSNE
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

MIN_SIDE_CLIPS = 10
MAP_CLIPS = 600


def dominance_readability(embeddings: np.ndarray, dominance: np.ndarray, words: np.ndarray) -> float | None:
    """Balanced accuracy (percent; 50 is chance) of a linear probe for left against right, on words it has not seen.

    None where a side has too few clips or words.
    """
    sided = dominance != "neither"
    x, left, words = normalize(embeddings)[sided], dominance[sided] == "left", words[sided]
    folds = min(5, *(len(np.unique(words[side])) for side in (left, ~left)))
    if min(left.sum(), (~left).sum()) < MIN_SIDE_CLIPS or folds < 3:
        return None
    guesses = np.zeros(len(left), bool)
    for train, test in StratifiedGroupKFold(folds).split(x, left, words):
        probe = make_pipeline(StandardScaler(), RidgeClassifier(alpha=10, class_weight="balanced"))
        if len(test):
            guesses[test] = probe.fit(x[train], left[train]).predict(x[test])
    return 100 * float(balanced_accuracy_score(left, guesses))


def embedding_map(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A fixed sample of the clips, and its (clips, 2) t-SNE coordinates."""
    clips = np.sort(np.random.default_rng(0).permutation(len(embeddings))[:MAP_CLIPS])
    tsne = TSNE(perplexity=min(30, (len(clips) - 1) / 3), max_iter=500, init="random", random_state=0)
    return clips, tsne.fit_transform(normalize(embeddings[clips]))
