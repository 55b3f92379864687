"""A cells CSV with a known answer."""

from itertools import product

DONORS = {"plain": [-1.0, 0, 1, 0], "new": [5.0, 6, 7]}


def cells_csv(names=("plain", "new"), targets=("north", "south")):
    """The second arm gains exactly 6 points."""
    rows = ["arm,donor_seed,target,shots,eval_seed,method,accuracy"]
    for (arm, lucks), (t, target), shots, seed in product(
        zip(names, DONORS.values(), strict=True), enumerate(targets), (1, 5), range(3)
    ):
        rows += [
            f"{arm},{d},{target},{shots},{seed},prototype,{40.5 + 9 * t + shots + seed + luck}"
            for d, luck in enumerate(lucks)
        ]
    return "\n".join(rows) + "\n"
