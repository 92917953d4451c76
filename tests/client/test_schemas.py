import nearspan
from nearspan.schemas.fields import parse
from nearspan.schemas.recognition import Classified
from tests.support.server import ok


def test_fields_that_a_newer_server_adds_are_passed_over_at_every_depth():
    candidate = {"subject": "Ann", "score": 9.0, "distance": 0.1, "sample_id": "1", "age": 40}
    result = {"index": 0, "filename": None, "box": None, "subject": "Ann", "candidates": [candidate], "error": None}
    answer = parse(Classified, {"model": 1, "threshold": 4.0, "results": [{**result, "mood": {}}], "seconds": 0.1})
    assert answer.results[0].candidates[0].subject == "Ann"


def test_a_records_descriptions_reach_the_openapi_document(api):
    model = ok(api.get("/openapi.json"))["components"]["schemas"]["Model"]["properties"]
    assert model["damaged"]["description"] == "Its file could not be read."


def test_every_exported_name_loads_and_recipe_is_the_librarys():
    assert all(getattr(nearspan, name) for name in nearspan.__all__)
    assert type(nearspan.Recognizer("vector").fit([[1, 0], [0, 1]], ["a", "b"]).recipe) is nearspan.Recipe
