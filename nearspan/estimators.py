"""The papers' methods behind scikit-learn's interface. They need the extra `sklearn`; the server never loads them.

Equation numbers are those of Chen, Li and Jin 2012. As that paper's rates require, every sample is first scaled to unit
length, and nothing is centred: a class's subspace passes through the origin.
"""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nearspan.classifiers.coded import CRC_RIDGE
from nearspan.classifiers.dictionary import Dictionary
from nearspan.classifiers.subspaces import RRC_RIDGE, span_templates
from nearspan.core.arrays import Floats, Ints, chunks, starts_of, unit
from nearspan.features.nom import nearest_orthogonal
from nearspan.projections.directions import difference_directions, principal_directions
from nearspan.projections.scatters import Scatters, class_scatters, subspace_scatters

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import Tags, check_scalar
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("nearspan.estimators needs scikit-learn 1.6 or later: install the extra 'sklearn'.") from error

__all__ = ["CRC", "LRC", "MMC", "MNSMC", "NOMR", "RRC", "SRC"]

PRODUCTS_AT_ONCE = 2**22  # probes × samples


class _MarginProjection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """An uncentred PCA, then the leading eigenvectors of a between-class scatter less a within-class one."""

    n_components: int
    pca_components: int | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        _check_optional(self.pca_components, "pca_components", Integral, 1)
        x, self.classes_, labels = _labelled(self, X, y)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs two or more classes, and y has 1 class.")
        principal = principal_directions(x, max(self.pca_components or x.shape[1], self.n_components))
        if not principal.size:
            raise ValueError("Every sample is zero, so there is no direction to learn.")
        margins = difference_directions(self._scatters(x @ principal, labels))
        self.components_ = (principal @ margins[:, : self.n_components]).T
        self.n_components_ = self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Project the samples, and scale each to unit length again: (n, n_components_)."""
        return unit(_probes(self, X) @ self.components_.T)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _scatters(self, x: Floats, labels: Ints) -> Scatters: ...


class MNSMC(_MarginProjection):
    """The maximum nearest subspace margin criterion (eq. 15 to 19).

    It keeps the directions in which each sample is far from its nearest rival classes' spans and near its own class's.

    Parameters
    ----------
    n_components : The dimensions to keep. It is lowered to what the samples can fill: see `n_components_`.
    n_neighbors : The paper's k, the rival classes of each sample.
    ridge : The λ of eq. 20 to 22. None is no ridge, unless a typical class has more than half as many samples as there
        are dimensions: its span is then nearly everything, and λ is 0.3. See `ridge_`.
    pca_components : The dimensions of the PCA that comes first, and at least `n_components`. None keeps them all.
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_neighbors: int = 2,
        ridge: float | None = None,
        pca_components: int | None = 150,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.pca_components = pca_components

    def _scatters(self, x: Floats, labels: Ints) -> Scatters:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        _check_optional(self.ridge, "ridge", Real, 0)
        crowded = 2 * np.median(np.bincount(labels)) > x.shape[1]
        self.ridge_ = (RRC_RIDGE if crowded else 0.0) if self.ridge is None else self.ridge
        return subspace_scatters(x, labels, self.n_neighbors, self.ridge_)


class MMC(_MarginProjection):
    """The maximum margin criterion (Li, Jiang and Zhang 2006): Fisher's two scatters, as a difference.

    Its parameters are MNSMC's of the same names.
    """

    def __init__(self, n_components: int = 100, *, pca_components: int | None = 150) -> None:
        self.n_components = n_components
        self.pca_components = pca_components

    def _scatters(self, x: Floats, labels: Ints) -> Scatters:
        return class_scatters(x, labels)


class NOMR(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Each picture with every singular value set to one, as a row (Zhang et al. 2015, eq. 4). It learns nothing.

    X is a stack of grey pictures (n, height, width), or one picture to a row.

    Parameters
    ----------
    image_shape : The (height, width) of each row, of which one may be -1. None means square.
    rank : Keep only so many leading directions. This is our extension, not the paper's.
    """

    def __init__(self, image_shape: tuple[int, int] | None = None, *, rank: int | None = None) -> None:
        self.image_shape = image_shape
        self.rank = rank

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        _check_optional(self.rank, "rank", Integral, 1)
        self.image_shape_ = self._pictures(X, self.image_shape, reset=True).shape[1:]
        self._n_features_out = math.prod(self.image_shape_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """float32 (n, height × width)."""
        check_is_fitted(self)
        pictures = self._pictures(X, self.image_shape_, reset=False)
        parts = chunks(len(pictures), PRODUCTS_AT_ONCE // pictures[0].size)
        return np.concatenate([nearest_orthogonal(pictures[p], self.rank) for p in parts]).reshape(len(pictures), -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _pictures(self, X: ArrayLike, shape: tuple[int, ...] | None, reset: bool) -> Floats:
        x = validate_data(self, X, allow_nd=True, reset=reset)
        if x.ndim > 3:
            raise ValueError(f"NOMR takes grey pictures, and X has the shape {x.shape}. Turn them grey first.")
        shape = shape or (x.shape[1:] if x.ndim == 3 else (math.isqrt(x.shape[1]),) * 2)
        with suppress(ValueError):
            pictures = x.reshape(len(x), *shape)
            if pictures.ndim == 3 and (x.ndim == 2 or pictures.shape == x.shape):
                return pictures
        raise ValueError(f"Samples of the shape {x.shape[1:]} are no pictures of {shape}. Set image_shape.")


class _LeastError(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that answers with the class that rebuilds a probe with the least error."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, self.classes_, labels = _labelled(self, X, y)
        self.class_count_ = np.bincount(labels)
        self._learn(x[np.argsort(labels, kind="stable")])
        return self

    def errors(self, X: ArrayLike) -> Floats:
        """Each unit-length probe's squared error for each of `classes_`: (n, classes)."""
        probes = _probes(self, X)
        parts = chunks(len(probes), PRODUCTS_AT_ONCE // self.class_count_.sum())
        return np.concatenate([self._errors(probes[part]) for part in parts])

    def decision_function(self, X: ArrayLike) -> Floats:
        """Minus the errors. With two classes, as scikit-learn has it, the second's lead over the first: (n,)."""
        scores = -self.errors(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.errors(X).argmin(1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # That is, on blobs in the plane, which are no subspaces.
        return tags

    @abstractmethod
    def _learn(self, x: Floats) -> None:
        """The rows lie class after class."""

    @abstractmethod
    def _errors(self, probes: Floats) -> Floats: ...


class _NearestSpan(_LeastError):
    def _learn(self, x: Floats) -> None:
        templates = [self._templates(samples) for samples in np.split(x, starts_of(self.class_count_)[1:])]
        self.templates_, self.starts_ = np.concatenate(templates), starts_of(np.array([len(t) for t in templates]))

    def _errors(self, probes: Floats) -> Floats:
        rebuilt = np.add.reduceat((probes @ self.templates_.T) ** 2, self.starts_, axis=1)
        return np.maximum(np.vecdot(probes, probes)[:, None] - rebuilt, 0)

    @abstractmethod
    def _templates(self, samples: Floats) -> Floats: ...


class LRC(_NearestSpan):
    """Linear regression classification (eq. 5 to 7): the class whose samples' span is nearest.

    A class with as many samples as features would span everything. It keeps its leading directions, half as many as
    there are features; RRC usually does better there.

    Parameters
    ----------
    max_directions : The most that any class's span keeps. Set it where one class has far more samples than the others,
        or its span swallows theirs.
    """

    def __init__(self, *, max_directions: int | None = None) -> None:
        self.max_directions = max_directions

    def _templates(self, samples: Floats) -> Floats:
        _check_optional(self.max_directions, "max_directions", Integral, 1)
        count, features = samples.shape
        directions = min(count if count < features else max(features // 2, 1), self.max_directions or count)
        return span_templates(samples, 0, directions)[:directions]


class RRC(_NearestSpan):
    """Ridge regression classification (eq. 20 to 22): LRC with the penalty `ridge` on the squared coefficients."""

    def __init__(self, *, ridge: float = RRC_RIDGE) -> None:
        self.ridge = ridge

    def _templates(self, samples: Floats) -> Floats:
        check_scalar(self.ridge, "ridge", Real, min_val=0, include_boundaries="neither")
        return span_templates(samples, self.ridge, len(samples))[: samples.shape[1]]


class SRC(_LeastError):
    """Sparse representation classification (eq. 3 and 4): each class's part of the code of least L1 norm."""

    def _learn(self, x: Floats) -> None:
        self.dictionary_ = _dictionary(x, self.class_count_)

    def _errors(self, probes: Floats) -> Floats:
        return self.dictionary_.sparse_errors(probes)


class CRC(_LeastError):
    """Collaborative representation classification (Zhang, Yang and Feng 2011): one ridge regression on all samples.

    A class's error is what its part of the code misses, over that part's norm.
    """

    def __init__(self, *, ridge: float = CRC_RIDGE) -> None:
        self.ridge = ridge

    def _learn(self, x: Floats) -> None:
        check_scalar(self.ridge, "ridge", Real, min_val=0)
        self.dictionary_ = _dictionary(x, self.class_count_)

    def _errors(self, probes: Floats) -> Floats:
        return self.dictionary_.collaborative_errors(probes, self.ridge)


def _labelled(estimator: BaseEstimator, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], Ints]:
    """The samples at unit length, the sorted classes, and each sample's place among them."""
    x, names = validate_data(estimator, X, y, dtype=np.float64)
    check_classification_targets(names)
    classes, labels = np.unique(names, return_inverse=True)
    return unit(x), classes, labels


def _probes(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    check_is_fitted(estimator)
    return unit(validate_data(estimator, X, dtype=np.float64, reset=False))


def _dictionary(x: Floats, counts: Ints) -> Dictionary:
    """In double precision, since scikit-learn holds a probe's result to seven digits whatever else is in its batch."""
    single = Dictionary.of(x, counts)
    return replace(single, left=single.left.astype(np.float64), right=single.right.astype(np.float64))


def _check_optional(value: float | None, name: str, kind: type, least: float) -> None:
    if value is not None:
        check_scalar(value, name, kind, min_val=least)
