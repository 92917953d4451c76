import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from pydantic import TypeAdapter

from app.api.v1.evaluation_result import EXAMPLE
from nearspan.evaluation.metrics import equal_error_rate
from nearspan.schemas.evaluation import EvaluationResult, RecipeResult
from tests.support.galleries import vectors
from tests.support.pictures import archive_of, picture, zipped
from tests.support.server import Api, ok, problem, wait_until

PIXELS = {"representation": "pixels", "projection": "none", "classifier": "nn", "size": [6, 6]}
THREE = {"type": "random", "train_per_subject": 4, "repeats": 3, "seed": 1}


def evaluate(gallery, wait=True, **body):
    return gallery.api.post(f"{gallery.path}/evaluate", json=body, params={"wait": wait})


def result_of(gallery, **body):
    return ok(evaluate(gallery, **body))["result"]


def rows_of(api, result):
    return rows_at(api, result["scores"])


def rows_at(api, address):
    response = api.get(address)
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.text)))


def probing(gallery):
    return {"type": "probes", "gallery": gallery.name}


@pytest.fixture(scope="module")
def faces(server):
    gallery = server.api.gallery()
    ok(gallery.load(archive_of("face_crop", range(12), takes=7)))
    ok(gallery.enroll("few", 50, range(4)), 201)
    return gallery


@pytest.fixture(scope="module")
def compared(faces):
    return result_of(faces, recipes=[{"method": "mnsmc"}, PIXELS], protocol=THREE, dims=[2, 10, 500])


def test_the_result_has_one_entry_a_recipe_in_the_documented_shape(compared):
    TypeAdapter(EvaluationResult).validate_python(compared)
    assert set(compared) == set(EXAMPLE) == set(EvaluationResult.__dataclass_fields__)
    assert set(compared["results"][0]) == set(EXAMPLE["results"][0]) == set(RecipeResult.__dataclass_fields__)
    assert [result["label"] for result in compared["results"]] == ["pixels + mnsmc + lrc", "pixels + nn"]
    assert [[point["dims"] for point in result["by_dims"]] for result in compared["results"]] == [[2, 10, 48], []]
    assert (compared["subjects"], compared["splits"], compared["probes"], compared["left_out"]) == (12, 3, 36, ["few"])


def test_an_evaluation_needs_no_body_and_changes_no_model(faces):
    result = ok(faces.api.post(f"{faces.path}/evaluate", params={"wait": True}))["result"]
    assert (result["train_per_subject"], result["splits"], result["left_out"]) == (3, 5, [])
    assert result["results"][0]["recipe"]["method"] == "auto" and result["results"][0]["rank1"] > 0.9
    assert faces.models() == [] and faces.read()["model"] is None


def test_the_scores_add_up_to_the_rates_and_the_confusions(api, compared):
    rows = rows_of(api, compared)
    assert len(rows) == 2 * 3 * 36 and compared["results"][1]["confusions"]
    for result in compared["results"]:
        pairs = [(row["truth"], row["answer"]) for row in rows if row["recipe"] == result["label"]]
        assert np.mean([truth == answer for truth, answer in pairs]) == pytest.approx(result["rank1"])
        assert all(pairs.count((c["subject"], c["confused_with"])) == c["count"] for c in result["confusions"])
    assert all((row["rank"] == "1") == (row["truth"] == row["answer"]) for row in rows)


def test_splits_depend_on_the_seed_and_the_names_and_not_on_the_order_of_enrollment(api, compared):
    backwards = api.gallery()
    files = {f"s{s}/{t}.png": picture("face_crop", s, t) for t in range(6, -1, -1) for s in range(11, -1, -1)}
    ok(backwards.load(zipped(files)))
    body = {"recipes": [{"method": "mnsmc"}, PIXELS], "dims": [2, 10, 500]}
    again, other = (result_of(backwards, protocol={**THREE, "seed": seed}, **body) for seed in (1, 2))

    def probes(result):
        return [(row["split"], row["truth"], row["filename"]) for row in rows_of(api, result)]

    assert again["results"] == compared["results"]
    assert probes(again) == probes(compared) != probes(other)


def test_noise_lowers_the_rate_repeatably(faces, compared):
    first, second = (result_of(faces, recipes=[PIXELS], protocol=THREE, salt_and_pepper=0.95) for _ in range(2))
    assert first["results"] == second["results"]
    assert first["results"][0]["rank1"] < compared["results"][1]["rank1"] - 0.2


@pytest.mark.parametrize("kind", ["vector", "knuckle"])
def test_another_gallery_probes_as_classify_would_and_its_other_subjects_are_strangers(api, kind):
    known, later = api.gallery(kind, subjects=4, train={}), api.gallery(kind)
    for subject in (9, 3, 2, 8):
        ok(later.enroll(f"s{subject}", subject, (3, 5, 6)), 201)
    result = result_of(known, protocol=probing(later))
    assert (result["splits"], result["probes"], result["strangers"], result["copied_probes"]) == (1, 12, 6, 2)
    served = ok(known.classify(8, (3, 5, 6)))
    rates, rows = result["results"][0], [row for row in rows_of(api, result) if row["truth"] == "s8"]
    assert rates["rank1"] == 1 and rates["open_set"]["threshold"] == pytest.approx(served["threshold"], rel=1e-3)
    expected = sorted(one["candidates"][0]["score"] for one in served["results"])
    assert sorted(float(row["score"]) for row in rows) == pytest.approx(expected, abs=0.01)
    assert {row["rank"] for row in rows} == {""}


@pytest.mark.parametrize(
    ("name", "words"), [("cmc", "Rank"), ("det", "False match rate"), ("scores", "Impostor"), ("dims", "Dimensions")]
)
def test_each_plot_is_an_svg_that_names_every_recipe(api, compared, name, words):
    response = api.get(compared["plots"][name])
    text = " ".join(ElementTree.fromstring(response.content).itertext())
    assert response.headers["content-type"] == "image/svg+xml"
    assert words in text and all(result["label"] in text for result in compared["results"])
    assert api.get(compared["plots"][name]).content == response.content
    narrow = ElementTree.fromstring(api.get(compared["plots"][name], params={"width": "narrow"}).content)
    assert narrow.get("width") == "259.2pt"


def test_the_smallest_evaluation_has_plots_and_twin_recipes_are_told_apart(api):
    gallery = api.gallery(subjects=2, takes=2)
    result = result_of(gallery, recipes=[PIXELS, {**PIXELS, "size": [8, 9]}])
    assert [one["label"] for one in result["results"]] == ["pixels + nn, size 6×6", "pixels + nn, size 8×9"]
    assert all(b"<svg" in api.get(url).content for url in result["plots"].values())


def test_names_stay_text_in_a_spreadsheet(api):
    shown = {"=1+1": "'=1+1", "+a": "'+a", "-b": "'-b", "@c": "'@c", "d;=2": "d;'=2", 'Zoë, "Z"-1': 'Zoë, "Z"-1'}
    gallery = api.gallery()
    for subject, name in enumerate(shown):
        files = [("files", (f"={take}.png", picture("face_crop", subject, take))) for take in range(2)]
        ok(api.post(f"{gallery.path}/enroll", data={"subject": name}, files=files), 201)
    rows = rows_of(api, result_of(gallery, recipes=[PIXELS]))
    assert {row["truth"] for row in rows} == set(shown.values()) >= {row["answer"] for row in rows}
    assert {row["filename"] for row in rows} == {"'=0.png", "'=1.png"}


def test_a_rename_shows_in_the_scores_and_a_deletion_in_either_gallery_takes_them_away(api):
    known, later = api.gallery("vector", subjects=2), api.gallery("vector", subjects=3)
    job = ok(evaluate(known, protocol=probing(later)))
    ok(api.patch(f"{later.path}/subjects/s2", json={"name": "visitor"}))
    assert {row["truth"] for row in rows_of(api, job["result"])} == {"s0", "s1", "visitor"}
    ok(api.delete(f"{later.path}/subjects/visitor"), 204)
    problem(api.get(job["result"]["scores"]), 404, "not_found")
    later.settle()
    problem(api.get(job["result"]["plots"]["cmc"]), 404, "not_found")
    assert ok(api.get(f"/v1/jobs/{job['id']}"))["result"]["erased"]


def test_subjects_who_are_merged_afterwards_have_their_heirs_name(api):
    gallery = api.gallery("vector", subjects=4)
    result = result_of(gallery)
    for old, new in (("s0", "s1"), ("s1", "s2")):
        ok(api.patch(f"{gallery.path}/subjects/{old}", json={"name": new, "merge": True}))
    rows = rows_of(api, result)
    assert {row["truth"] for row in rows} == {row["answer"] for row in rows} == {"s2", "s3"}


def test_each_curves_points_are_those_of_the_result(api, compared):
    first = compared["results"][0]
    points = {
        name: [row for row in rows_at(api, address) if row["recipe"] == first["label"]]
        for name, address in compared["curves"].items()
    }
    assert [(int(row["rank"]), float(row["rate"])) for row in points["cmc"]] == list(enumerate(first["cmc"], 1))
    for name, field in (("det", "det"), ("dims", "by_dims")):
        assert [{key: float(row[key]) for key in first[field][0]} for row in points[name]] == first[field]
    assert [float(row["genuine"]) for row in points["scores"]] == first["histogram"]["genuine"]


def test_every_genuine_and_impostor_score_can_be_downloaded_and_gives_the_same_rates(api, compared):
    rows, best = rows_at(api, compared["comparisons"]), rows_of(api, compared)
    assert len(rows) == 12 * len(best)
    for start, trial in zip(range(0, len(rows), 12), best, strict=True):
        top = max(rows[start : start + 12], key=lambda row: float(row["score"]))
        assert (top["subject"], top["score"], top["sample_id"]) == (trial["answer"], trial["score"], trial["sample_id"])
    assert all((row["genuine"] == "1") == (row["truth"] == row["subject"]) for row in rows)
    for result in compared["results"]:
        own = [row for row in rows if row["recipe"] == result["label"]]
        genuine, impostor = (np.array([float(r["score"]) for r in own if r["genuine"] == flag]) for flag in "10")
        assert equal_error_rate(genuine, impostor) == pytest.approx(result["eer"], abs=1e-4)


def test_a_recipe_has_the_name_that_it_was_given_and_no_two_share_one(api):
    name = '_=$\\x$ <b>, "山"'
    result = result_of(api.gallery("vector", subjects=2), recipes=[{"name": name}, {"name": "=a"}, {}, {}])
    assert [one["label"] for one in result["results"]] == [name, "=a", "pixels + nn", "pixels + nn (2)"]
    for address in (result["scores"], result["comparisons"], result["curves"]["det"]):
        assert {row["recipe"] for row in rows_at(api, address)} == {name, "'=a", "pixels + nn", "pixels + nn (2)"}
    assert name in " ".join(ElementTree.fromstring(api.get(result["plots"]["cmc"]).content).itertext())


def test_no_figure_depends_on_the_order_of_the_recipes(faces):
    """These have one size, and only the texture takes specks out of a picture before it is resized."""
    sized = {"size": [24, 28], "projection": "none"}
    recipes = [{**sized, "representation": name} for name in ("texture", "pixels", "nom")] + [
        {**PIXELS, **sized, "equalize": True}
    ]
    protocol = {**THREE, "repeats": 1}
    forwards, backwards = (
        result_of(faces, recipes=order, protocol=protocol, salt_and_pepper=0.5)["results"]
        for order in (recipes, recipes[::-1])
    )
    assert forwards == backwards[::-1]


def shifted_vectors(api, subjects, takes, shifted, seed=0):
    """Subjects differ in 12 values. The takes of each differ far more, in the `shifted` ones."""
    labels, gallery = np.repeat(subjects, takes), api.gallery("vector")
    x = vectors(labels, seed, 0.1, 12)
    x[:, shifted] += 6 * np.random.default_rng([seed, 5]).standard_normal(x[:, shifted].shape)
    np.savez(file := io.BytesIO(), fea=x, gnd=labels)
    ok(gallery.load(file.getvalue()))
    return gallery


def test_a_projection_is_learned_on_one_gallery_and_evaluated_on_others(api):
    helpful, misleading = (shifted_vectors(api, np.arange(100, 140), 5, part) for part in (slice(3), slice(3, 12)))
    tested, lda = shifted_vectors(api, np.arange(15), 3, slice(3)), [{"projection": "lda", "dims": 9}]
    one_each = {"type": "random", "train_per_subject": 1, "repeats": 3}
    problem(evaluate(tested, recipes=lda, protocol=one_each), 422, "not_enough_samples")
    good, bad = (
        result_of(tested, recipes=lda, protocol=one_each, learn_from=other.name, dims=[2, 12])
        for other in (helpful, misleading)
    )
    assert good["learned_from"] == {"subjects": 40, "samples": 200, "shared_subjects": 0}
    assert good["results"][0]["rank1"] > 0.95 > 0.5 > bad["results"][0]["rank1"]
    assert {row["subject"] for row in rows_at(api, good["comparisons"])} == set(tested.subjects())
    later = shifted_vectors(api, np.arange(5, 45), 2, slice(3), seed=1)
    rates = result_of(tested, recipes=lda, protocol=probing(later), learn_from=helpful.name)["results"][0]
    assert rates["rank1"] > 0.95 and rates["open_set"]["strangers_named"] < 0.1 < rates["open_set"]["named_right"]
    assert "must not" in problem(evaluate(tested, learn_from=tested.name), 422, "invalid_request")
    problem(evaluate(tested, protocol=probing(later), learn_from=later.name), 422, "invalid_request")
    problem(evaluate(tested, learn_from=api.gallery("vector").name), 422, "not_enough_samples")


def test_a_key_needs_both_galleries(server, api):
    known, later = api.gallery("vector", subjects=2), api.gallery("vector", subjects=2)
    result = result_of(known, protocol=probing(later))
    made = ok(api.post("/v1/keys", json={"name": "one", "role": "enroll", "galleries": [known.name]}), 201)
    with Api(server.url, made["key"]) as narrow:
        problem(evaluate(known.via(narrow), protocol=probing(later)), 403, "forbidden")
        problem(evaluate(known.via(narrow), learn_from=later.name), 403, "forbidden")
        problem(narrow.get(result["comparisons"]), 404, "job_not_found")
        problem(narrow.get(result["scores"]), 404, "job_not_found")
        problem(narrow.get(result["plots"]["det"]), 404, "job_not_found")


def test_a_long_evaluation_shows_progress_and_can_be_cancelled(api, faces):
    job = ok(evaluate(faces, wait=False, recipes=[{}] * 32, protocol={**THREE, "repeats": 100}), 202)
    path = f"/v1/jobs/{job['id']}"
    assert wait_until(lambda: ok(api.get(path))["progress"]) < 1
    assert ok(api.post(f"{path}/cancel"))["status"] == "cancelled"
    assert "cancelled" in problem(api.get(f"{path}/scores.csv"), 404, "not_found")


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ({"protocol": {**THREE, "train_per_subject": 7}}, "not_enough_samples", "Lower train_per_subject"),
        ({"protocol": {**THREE, "repeats": 0}}, "invalid_request", "repeats"),
        ({"protocol": {**THREE, "seed": -1}}, "invalid_request", "seed"),
        ({"protocol": {"type": "other"}}, "invalid_request", "random"),
        ({"recipes": []}, "invalid_request", "recipes"),
        ({"recipes": [{}, {"rank": 3}]}, "invalid_request", "recipes[1]"),
        ({"dims": [0]}, "invalid_request", "dims"),
        ({"salt_and_pepper": 20}, "invalid_request", "salt_and_pepper"),
        (
            {"recipes": [{"method": "mnsmc"}], "protocol": {**THREE, "train_per_subject": 1}},
            "not_enough_samples",
            "'mnsmc' (recipes[0]), when trained on 1 sample of each",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_any_job(faces, body, code, words):
    before = len(faces.jobs())
    assert words in problem(evaluate(faces, wait=False, **body), 422, code)
    assert len(faces.jobs()) == before


def test_galleries_that_cannot_be_compared_are_refused(api, faces):
    pair, empty, shorter = api.gallery("vector", subjects=2), api.gallery("vector"), api.gallery("vector")
    ok(api.post(f"{shorter.path}/enroll", json={"subject": "s0", "vectors": [[1, 2, 3]]}), 201)
    problem(evaluate(empty), 422, "not_enough_samples")
    problem(evaluate(pair, salt_and_pepper=0.1), 422, "invalid_request")
    problem(evaluate(pair, protocol=probing(empty)), 422, "not_enough_samples")
    problem(evaluate(pair, protocol={"type": "probes", "gallery": "nowhere"}), 404, "gallery_not_found")
    for other, words in ((pair, "itself"), (faces, "face_crop"), (shorter, "3 values")):
        assert words in problem(evaluate(pair, protocol=probing(other)), 422, "invalid_request")


def test_only_an_evaluation_has_scores(api):
    job = ok(api.gallery("vector", subjects=2).train())
    assert "train" in problem(api.get(f"/v1/jobs/{job['id']}/scores.csv"), 404, "not_found")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["face", "face_crop"])
def test_with_networks_an_evaluation_measures_the_model_that_is_served(new_server, networks, shared_data, kind):
    api = new_server(env={"NEARSPAN_NETWORKS_DIR": str(networks)}).start().api
    known, later = api.gallery(kind), api.gallery(kind)
    folders = sorted((shared_data / ("photos" if kind == "face" else "orl")).iterdir())[:8]
    files = [
        {f"{path.parent.name}/{path.name}": path.read_bytes() for path in sorted(f.iterdir())[:4]} for f in folders
    ]
    ok(known.load(zipped(dict(pair for own in files[:6] for pair in [*own.items()][:3]))))
    ok(later.load(zipped(dict([*own.items()][3] for own in files))))
    recipes = [{}, {"representation": "network"}, {"method": "nomr"}]
    result = result_of(known, recipes=recipes, protocol=probing(later))
    assert ("fused with" in result["results"][0]["label"]) == (kind == "face_crop")
    assert result["results"][0]["rank1"] == 1
    stranger = ok(api.post(f"{known.path}/classify", content=[*files[7].values()][3]))
    row = next(row for row in rows_of(api, result) if row["truth"] == folders[7].name)
    assert float(row["score"]) == pytest.approx(stranger["results"][0]["candidates"][0]["score"], abs=0.15)
    assert result["results"][0]["open_set"]["threshold"] == pytest.approx(stranger["threshold"], rel=1e-3)
    noisy = result_of(known, recipes=recipes[:2], protocol={**THREE, "train_per_subject": 2}, salt_and_pepper=0.9)
    assert noisy["results"][1]["rank1"] < 0.7  # The stored embeddings, of the clean faces, would name them all.
    taught = result_of(later, protocol=probing(known), learn_from=later.name)
    assert taught["results"][0]["rank1"] > 0.9


def test_one_split_has_intervals_and_paired_tests_but_no_deviation(faces):
    blind = PIXELS | {"projection": "pca", "dims": 2}
    result = result_of(faces, recipes=[{}, blind, {}], protocol=THREE | {"repeats": 1})
    for measured in result["results"]:
        assert measured["rank1_sd"] is None
        for rate in ("rank1", "eer"):
            assert measured["intervals"][rate]["low"] - 0.02 <= measured[rate] <= measured["intervals"][rate]["high"]
    better, same, worse = result["paired_tests"]
    assert better["difference"] == pytest.approx(result["results"][0]["rank1"] - result["results"][1]["rank1"])
    assert better["p_value"] < 0.05 and worse["difference"] == -better["difference"]
    assert same == {"first": 0, "second": 2, "difference": 0, "p_value": 1}
    assert faces.api.get(result["plots"]["dims"]).status_code == 200
