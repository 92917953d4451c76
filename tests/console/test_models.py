import pytest
from playwright.sync_api import expect

from tests.console.driving import HOSTILE
from tests.support.pictures import archive_of
from tests.support.server import ok

pytestmark = pytest.mark.slow


def test_training_reports_a_misfiled_sample_and_an_earlier_model_can_be_served_again(console, api):
    gallery = api.gallery("knuckle")
    ok(gallery.load(archive_of("knuckle", range(11), takes=5)))
    ok(gallery.enroll(HOSTILE, 20, range(5)), 201)
    ok(gallery.enroll(HOSTILE, 3, [7]), 201)
    page = console.page
    console.open(gallery, "models")
    console.press("Train")
    console.sees("Quality of model 1")
    rank1 = gallery.models()[0]["quality"]["rank1"]
    expect(page.locator(".figures b").first).to_have_text(f"{round(100 * rank1, 1):g}%")
    console.sees(f"Filed under {HOSTILE}, but looks like s3")

    page.get_by_label("A learned projection").check()
    page.get_by_text("Settings", exact=True).click()
    console.type("Size", "40 x 20")
    console.type("Dimensions", "30")
    console.type("PCA dimensions", "20")
    console.press("Train")
    console.sees("cannot exceed “PCA dimensions”")
    console.type("Dimensions", "12")
    console.press("Train")
    console.sees("Quality of model 2")
    recipe = gallery.models()[1]["recipe"]
    assert (recipe["method"], recipe["size"], recipe["dims"]) == ("mnsmc", [40, 20], 12)

    console.press("Serve model 1")
    console.sees("suspends automatic retraining")
    console.press("Serve it")
    console.sees("Quality of model 1")
    assert gallery.read()["model"] == 1
    console.sees("Automatic retraining is suspended")
    console.lacks("trains itself again")
    console.press("Delete model 2")
    console.press("Delete the model")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert [model["version"] for model in gallery.models()] == [1]
    console.tab("Jobs")
    expect(page.locator("tbody tr").first).to_contain_text("MNSMC")
    console.sees("Model 2, since deleted")
    page.goto(f"{console.url}/#/galleries/{gallery.name}/models?version=2")
    console.sees("Model 2 is gone")
    console.lacks("Quality of model")


def test_methods_are_compared_with_their_plots_and_scores(console, api):
    gallery, later, teachers = api.gallery(), api.gallery(), api.gallery()
    ok(teachers.load(archive_of("face_crop", range(40, 52))))
    ok(gallery.load(archive_of("face_crop", range(11), takes=6)))
    for subject in (0, 1, 30):
        ok(later.enroll(f"s{subject}", subject, (8, 9)), 201)
    page = console.page
    console.open(gallery, "compare")
    page.get_by_label("Automatic").uncheck()
    page.get_by_label("Eigenfaces").check()
    page.get_by_text("More", exact=True).click()
    console.type("Dimensions to sweep", "5, 10")
    console.type("Salt and pepper, in % of pixels", "7")
    console.press("Compare")
    console.sees_pictures(".plot img", 4)
    results = gallery.jobs()[0]["result"]["results"]
    expect(page.locator("tbody strong")).to_have_text(["MNSMC", "NOMR", "Eigenfaces (PCA)"])
    expect(page.locator("tbody b")).to_have_text([f"{round(100 * result['rank1'], 1):g}%" for result in results])
    with page.expect_download() as download:
        console.press("scores.csv")
    assert len(download.value.path().read_text().splitlines()) == 1 + 3 * 3 * 33
    console.tab("Jobs")
    console.sees("MNSMC, NOMR and Eigenfaces (PCA)")
    page.get_by_role("link", name="Results").click()
    console.sees("Trained on 3 samples of each. Salt and pepper on 7%")
    expect(page.get_by_label("Salt and pepper")).to_have_value("7")
    expect(page.locator("label:has(:checked)", has=page.get_by_role("checkbox"))).to_have_text(
        ["MNSMC", "NOMR", "Eigenfaces (PCA)"]
    )
    console.sees_pictures(".plot img", 4)
    with page.expect_download() as download:
        console.button("Its points").nth(2).click()
    assert "Eigenfaces (PCA)" in download.value.path().read_text()
    assert download.value.suggested_filename == "scores-plot.csv"

    page.get_by_label("Test on").select_option(later.name)
    page.get_by_label("Learn the projection on").select_option(teachers.name)
    console.press("Compare")
    console.sees("Strangers named")
    page.reload()
    console.sees(f"Tested on {later.name}. Projections learned on {teachers.name}.")
    console.sees("Strangers named")
    ok(api.delete(f"{gallery.path}/subjects/s0"), 204)
    console.sees("These results went with an erasure")


def test_a_comparison_that_cannot_work_is_refused_in_the_forms_words(console, api):
    console.open(api.gallery(subjects=3, takes=2), "compare")
    console.page.get_by_label("Fisherfaces").check()
    console.press("Compare")
    console.sees("when trained on 1 sample of each subject")
    console.lacks("recipes[")
