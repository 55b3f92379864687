"""How a table's columns were drawn, which decides the population that an interval holds for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Contrasts:
    """A linear map from a row to numbers whose squares sum to one part of the variance of the row's mean."""

    columns: np.ndarray  # the indices that it reads
    matrix: np.ndarray  # (columns, contrasts)
    freedom: float

    def variance(self, rows: np.ndarray) -> float:
        """The estimated variance, summed over `rows` of shape (..., all columns)."""
        return float(((rows[..., self.columns] @ self.matrix) ** 2).sum())


@dataclass(frozen=True, eq=False)
class Sampling:
    """A stratified cluster sample. Each array has one entry a column, and labels count within their stratum."""

    weight: np.ndarray  # in the mean; they sum to 1
    cluster: np.ndarray  # what is drawn at random, such as an evaluation seed with all its k
    stratum: np.ndarray  # what is held fixed, such as a target: differences between strata are not noise
    split: np.ndarray | None = None  # what clusters take turns at, such as a set of test signers

    @classmethod
    def fixed(cls, columns: int) -> "Sampling":
        """Columns of equal weight that were not drawn at all."""
        return cls(np.full(columns, 1 / columns), np.zeros(columns), np.zeros(columns))

    @classmethod
    def simple(cls, columns: int) -> "Sampling":
        """Columns of equal weight, each drawn by itself from one population."""
        return cls(np.full(columns, 1 / columns), np.arange(columns), np.zeros(columns))

    @cached_property
    def contrasts(self) -> list[Contrasts]:
        """The independent parts of the variance that drawing the clusters gives to a row's mean."""
        strata = [np.flatnonzero(self.stratum == name) for name in np.unique(self.stratum)]
        counts = [len(np.unique(self.cluster[columns])) for columns in strata]
        parts: list[Contrasts] = []
        for columns, count in zip(strata, counts, strict=True):
            if count > 1:
                split = np.zeros(len(columns)) if self.split is None else self.split[columns]
                parts += _within(columns, self.weight[columns], self.cluster[columns], split)
        # A stratum of one cluster cannot show its noise. The spread between such strata is an upper bound of it.
        if len(lone := [columns for columns, count in zip(strata, counts, strict=True) if count == 1]) > 1:
            columns = np.concatenate(lone)
            parts += _within(columns, self.weight[columns], self.stratum[columns], np.zeros(len(columns)))
        return parts


def _within(columns: np.ndarray, weight: np.ndarray, cluster: np.ndarray, split: np.ndarray) -> Iterator[Contrasts]:
    """For one stratum. If every split was met twice, each cluster is held against the others of its split."""
    clusters = cluster[:, None] == np.unique(cluster)  # (columns, clusters)
    splits = split[:, None] == np.unique(split)  # (columns, splits)
    if (clusters.T @ splits).sum(axis=0).min() < 2:
        splits = np.ones((len(columns), 1), bool)
    cluster_weight, split_weight = weight @ clusters, weight @ splits
    cluster_mean, split_mean = weight[:, None] * clusters / cluster_weight, weight[:, None] * splits / split_weight
    own = (clusters.T @ splits).argmax(axis=1)  # each cluster's split
    # A residual is too small by its cluster's pull on the mean that it is measured from.
    scale = cluster_weight / np.sqrt(1 - cluster_weight / split_weight[own])
    effective = cluster_weight.sum() ** 2 / (cluster_weight**2).sum()  # Kish's number of clusters
    yield Contrasts(columns, (cluster_mean - split_mean[:, own]) * scale, max(1.0, effective - len(split_weight)))
    if (freedom := len(split_weight) - 1) > 0:  # splits that had more turns than others tilt the mean their way
        tilt = np.sqrt(((split_weight - split_weight.mean()) ** 2).sum() / freedom)
        yield Contrasts(columns, (split_mean - split_mean.mean(axis=1, keepdims=True)) * tilt, freedom)
