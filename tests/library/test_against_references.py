"""Each method against something that shares no code with it."""

import numpy as np
import pytest
from scipy.linalg import polar, subspace_angles
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from benchmarks.papers_data import Samples
from benchmarks.papers_speed import labels_from_codes, least_l1_by_linprog
from nearspan.classifiers.dictionary import Dictionary
from nearspan.core.recipe import Choices
from nearspan.evaluation.experiments import Experiment, evaluate
from nearspan.evaluation.protocols import random_splits
from nearspan.features.nom import nearest_orthogonal
from nearspan.projections import Examples
from nearspan.projections.directions import difference_directions, principal_directions
from nearspan.projections.scatters import subspace_scatters
from nearspan.recipes.pipeline import Pipeline
from nearspan.training.trainer import train
from tests.support.galleries import resolve_for

PAPER = Choices(method="mnsmc")


def gallery(counts, length, seed=0, noise=0.6):
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)
    centres = rng.normal(size=(len(counts), length))

    def draw(labels):
        return normalize(0.5 + centres[labels] + noise * rng.normal(size=(len(labels), length)))

    return draw(labels), labels, draw(rng.integers(len(counts), size=100))


def recipe_for(x, labels, **choices):
    return resolve_for(Choices(method="mnsmc", **choices), "vector", x.shape[1:], np.bincount(labels))


def learn_projection(recipe, x, labels):
    return Pipeline(recipe).projection.learn(Examples(x, labels))


def cosines(ours, theirs):
    return np.abs((normalize(ours, axis=0) * normalize(theirs, axis=0)).sum(0))


@pytest.mark.parametrize("length", [12, 90])
def test_principal_directions_are_scikit_learns_centred_or_not(length):
    x, _, _ = gallery([5] * 8, length)
    assert cosines(principal_directions(x - x.mean(0), 6), PCA(6).fit(x).components_.T) == pytest.approx(1)
    uncentred = TruncatedSVD(6, algorithm="arpack", random_state=0).fit(x)
    assert cosines(principal_directions(x, 6), uncentred.components_.T) == pytest.approx(1)


def test_lda_finds_scikit_learns_directions():
    x, labels, _ = gallery([30, 40, 25, 50, 35], 12)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(x, labels).scalings_[:, :4]
    ours = learn_projection(recipe_for(x, labels, projection="lda"), x, labels)
    assert cosines(ours, theirs) == pytest.approx(1, abs=1e-4)


def test_mmc_takes_the_eigenvectors_of_the_total_scatter_less_twice_scikit_learns_within():
    x, labels, _ = gallery([30, 40, 25, 50, 35], 12)
    within = LinearDiscriminantAnalysis(solver="eigen").fit(x, labels).covariance_
    theirs = np.linalg.eigh(np.cov(x.T, bias=True) - 2 * within)[1][:, ::-1][:, :4]
    ours = learn_projection(recipe_for(x, labels, projection="mmc", dims=4), x, labels)
    assert cosines(ours, theirs) == pytest.approx(1, abs=1e-4)


def literal_scatters(x, labels, k, ridge):
    """Equations 9 to 16 of Chen et al. 2012 as they are printed, with 21 for 10 where there is a ridge."""

    def residual(sample, others):
        columns = others.T
        beta = np.linalg.inv(columns.T @ columns + ridge * np.eye(len(others))) @ columns.T @ sample
        return sample - columns @ beta

    between, within = np.zeros((2, x.shape[1], x.shape[1]))
    for row, (sample, label) in enumerate(zip(x, labels, strict=True)):
        own = x[(labels == label) & (np.arange(len(x)) != row)]
        if len(own):
            within += np.outer(residual(sample, own), residual(sample, own))
        missed = [residual(sample, x[labels == other]) for other in set(labels) - {label}]
        nearest = sorted(missed, key=lambda r: r @ r)[:k]
        between += sum(np.outer(r, r) for r in nearest) / len(nearest)
    return between, within


@pytest.mark.parametrize(
    ("counts", "k", "ridge"),
    [([4] * 5, 2, 0), ([1, 2, 3, 6, 2], 3, 0), ([3, 3, 3], 10, 0), ([4, 1, 5, 3], 2, 0.3), ([20, 15, 25], 1, 0.01)],
)
def test_the_scatters_are_the_papers_equations(counts, k, ridge):
    x, labels, _ = gallery(counts, 12)
    order = np.random.default_rng(0).permutation(len(x))
    ours, theirs = subspace_scatters(x[order], labels[order], k, ridge), literal_scatters(x, labels, k, ridge)
    assert len(x) * np.array(ours) == pytest.approx(np.array(theirs), abs=1e-4)


def test_mnsmc_solves_equation_19():
    x, labels, _ = gallery([4] * 10, 16)
    between, within = literal_scatters(x, labels, 2, 0)
    theirs = np.linalg.eigh(between - within)[1][:, -8:]
    assert subspace_angles(difference_directions(subspace_scatters(x, labels, 2))[:, :8], theirs).max() < 1e-3
    assert (
        subspace_angles(learn_projection(recipe_for(x, labels, dims=8, classifier="lrc"), x, labels), theirs).max()
        < 1e-3
    )


def distances(x, labels, probes, **choices):
    index = train(recipe_for(x, labels, projection="none", **choices), x.astype(np.float32), labels).index
    return index.compare(probes.astype(np.float32)).distances


@pytest.mark.parametrize(("classifier", "each", "ridge"), [("lrc", 4, None), ("rrc", 4, 0.3), ("rrc", 30, 0.05)])
def test_lrc_and_rrc_leave_the_residuals_of_scikit_learns_regressions(classifier, each, ridge):
    x, labels, probes = gallery([each] * 5, 20)
    regression = Ridge(ridge, fit_intercept=False) if ridge else LinearRegression(fit_intercept=False)
    spans = [x[labels == label].T for label in range(5)]
    theirs = [np.linalg.norm(probes.T - regression.fit(span, probes.T).predict(span), axis=0) for span in spans]
    ours = distances(x, labels, probes, classifier=classifier, ridge=ridge)
    assert ours == pytest.approx(np.transpose(theirs), abs=1e-3)


def test_nn_measures_scikit_learns_distances():
    x, labels, probes = gallery([4, 1, 7], 20)
    theirs = [NearestNeighbors(n_neighbors=1).fit(x[labels == label]).kneighbors(probes)[0] for label in range(3)]
    assert distances(x, labels, probes, classifier="nn") == pytest.approx(np.hstack(theirs), abs=1e-4)


@pytest.mark.parametrize("length", [10, 60])
def test_crc_codes_are_scikit_learns_ridge_coefficients(length):
    x, labels, probes = gallery([5] * 6, length)
    theirs = Ridge(0.01, fit_intercept=False).fit(x.T, probes.T).coef_
    assert Dictionary.of(x, np.bincount(labels)).collaborative_codes(probes, 0.01) == pytest.approx(theirs, abs=1e-4)


def test_the_nom_is_scipys_polar_factor():
    images = np.random.default_rng(0).integers(256, size=(3, 20, 14)).astype(np.float32)
    assert nearest_orthogonal(images) == pytest.approx(np.array([polar(image)[0] for image in images]), abs=1e-4)


def assert_src_is_exact(x, labels, probes):
    exact, dictionary = least_l1_by_linprog(x, probes), Dictionary.of(x, np.bincount(labels))
    agree = dictionary.sparse_errors(probes).argmin(1) == labels_from_codes(exact, x, labels, probes)
    assert agree.mean() >= 0.98
    assert np.abs(dictionary.sparse_codes(probes)).sum(1) == pytest.approx(np.abs(exact).sum(1), rel=0.02)


def test_src_names_whom_linear_programming_names():
    assert_src_is_exact(*gallery([8] * 12, 30, noise=1.2))


def test_src_with_fewer_samples_than_dimensions_codes_the_probes_projection():
    x, labels, probes = gallery([3] * 5, 40)
    x, labels = np.vstack([x, x[-1] + x[-2]]), np.append(labels, 4)
    exact = least_l1_by_linprog(x, probes @ np.linalg.pinv(x) @ x)
    codes = Dictionary.of(x, np.bincount(labels)).sparse_codes(probes)
    assert codes @ x == pytest.approx(exact @ x, abs=0.01)
    assert np.abs(codes).sum(1) == pytest.approx(np.abs(exact).sum(1), rel=0.02)


@pytest.fixture(scope="module")
def yale(shared_data):
    return Samples.of_pictures(shared_data / "yaleb", "face_crop", PAPER)


@pytest.mark.slow
def test_src_names_whom_linear_programming_names_on_yale_b(yale):
    enrolled, x = random_splits(yale.labels, 10, 1)[0], normalize(yale.inputs.reshape(len(yale.labels), -1))
    x = normalize(x @ principal_directions(x[enrolled], 60))
    assert_src_is_exact(x[enrolled], yale.labels[enrolled], x[~enrolled][::20])


def papers_rate(samples, each):
    splits = random_splits(samples.labels, each, 10)
    experiment = Experiment(samples.inputs, samples.labels, splits)
    return evaluate(samples.recipe(PAPER, splits[0]), experiment, (40, 60, 80, 120))[0].rank1_peak


def test_mnsmc_with_lrc_reaches_the_papers_rate_on_yale_b(yale):
    assert papers_rate(yale, 10) >= 0.901


@pytest.mark.slow
def test_mnsmc_with_lrc_reaches_the_papers_rate_on_right_index_knuckles(shared_data):
    assert papers_rate(Samples.of_pictures(shared_data / "knuckles", "knuckle", PAPER, "*right index/*"), 5) >= 0.93
