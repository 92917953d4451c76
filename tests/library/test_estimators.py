import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.linalg import polar
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from nearspan.core.arrays import unit
from nearspan.estimators import CRC, LRC, MMC, MNSMC, NOMR, RRC, SRC
from nearspan.evaluation.protocols import random_splits


def subspaces(classes=6, each=8, length=40, seed=0):
    """Each class lies near a plane of its own."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(classes, each, 2)) @ rng.normal(size=(classes, 2, length))
    names = np.repeat([f"class {number}" for number in range(classes)], each)
    return x.reshape(-1, length) + 0.05 * rng.normal(size=(len(names), length)), names


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [MNSMC(), MMC(), NOMR((1, -1)), LRC(), RRC(), SRC(), CRC()], ids=repr)
def test_each_estimator_keeps_scikit_learns_contract(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("classifier", [LRC(), RRC(), SRC(), CRC()], ids=repr)
@pytest.mark.parametrize("projection", [MNSMC(), MMC()], ids=repr)
def test_a_grid_search_over_a_pipeline_finds_enough_dimensions(projection, classifier):
    parameter = f"{type(projection).__name__.lower()}__n_components"
    search = GridSearchCV(make_pipeline(projection, classifier), {parameter: [1, 30]}, cv=2).fit(*subspaces())
    assert search.best_params_ == {parameter: 30}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(("classifier", "ridge"), [(LRC(), 1e-12), (RRC(ridge=0.2), 0.2)], ids=repr)
def test_a_class_s_error_is_what_a_regression_on_its_samples_leaves(classifier, ridge):
    (x, names), probes = subspaces(), unit(subspaces(seed=1)[0])
    order = np.random.default_rng(0).permutation(len(x))[:-5]  # Shuffled, and of uneven sizes.
    x, names = x[order], names[order]
    errors = classifier.fit(x, names).errors(probes)
    for place, name in enumerate(classifier.classes_):
        samples = unit(x[names == name]).T
        rebuilt = Ridge(ridge, fit_intercept=False, solver="svd").fit(samples, probes.T).predict(samples)
        assert errors[:, place] == pytest.approx(((probes.T - rebuilt) ** 2).sum(0), abs=1e-5)


@pytest.mark.parametrize("classifier", [LRC(), RRC()], ids=repr)
def test_classes_with_more_samples_than_features_are_still_told_apart(classifier):
    x, names = subspaces(each=120)
    pipeline = make_pipeline(MNSMC(20), classifier).fit(x[::2], names[::2])
    assert pipeline[0].ridge_ > 0
    assert pipeline.score(x[1::2], names[1::2]) > 0.95


def test_components_are_orthonormal_and_no_more_than_the_samples_fill():
    projection = MNSMC(100).fit(*subspaces(3, 4))
    assert projection.n_components_ == 12
    assert projection.components_ @ projection.components_.T == pytest.approx(np.eye(12), abs=1e-6)


def test_nomr_takes_stacks_and_rows_alike_and_gives_the_polar_factor():
    pictures = np.random.default_rng(0).integers(256, size=(4, 9, 6)).astype(np.uint8)
    expected = np.array([polar(picture.astype(float))[0].ravel() for picture in pictures])
    assert NOMR().fit_transform(pictures) == pytest.approx(expected, abs=1e-5)
    assert NOMR((9, 6)).fit_transform(pictures.reshape(4, -1)) == pytest.approx(expected, abs=1e-5)
    pipeline = make_pipeline(NOMR(rank=3), KNeighborsClassifier(1)).fit(pictures, list("abcd"))
    assert pipeline.predict(pictures * 0.1).tolist() == list("abcd")


@pytest.mark.parametrize(("shape", "given"), [(None, (2, 54)), ((5, 6), (2, 54)), ((6, 9), (2, 9, 6))])
def test_nomr_asks_for_the_shape_where_the_samples_do_not_have_it(shape, given):
    with pytest.raises(ValueError, match="Set image_shape"):
        NOMR(shape).fit(np.ones(given))


@pytest.mark.parametrize("estimator", [MNSMC(0), MNSMC(n_neighbors=0), MMC(pca_components=0), RRC(ridge=0)], ids=repr)
def test_a_parameter_out_of_range_is_refused_at_fit(estimator):
    with pytest.raises(ValueError, match="must be >"):
        estimator.fit(*subspaces())


@pytest.mark.slow
def test_the_server_never_loads_scikit_learn():
    code = "import sys, app.api.application, app.runner, app.cli.main; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
def test_the_default_pipeline_reaches_the_papers_rate_on_yale_b(shared_data):
    paths = sorted((shared_data / "yaleb").glob("*/*"))
    x = np.array([Image.open(path).resize((32, 32), Image.Resampling.BILINEAR) for path in paths]).reshape(-1, 1024)
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    rates = [
        make_pipeline(MNSMC(), LRC()).fit(x[enrolled], labels[enrolled]).score(x[~enrolled], labels[~enrolled])
        for enrolled in random_splits(labels, 10, 5)
    ]
    assert np.mean(rates) > 0.90


@pytest.mark.slow
def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs" / "estimators.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
