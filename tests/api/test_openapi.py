import subprocess
import sys
from pathlib import Path

import pytest

from app.errors import status_of
from nearspan import errors
from tests.support.server import ok


def test_every_operation_has_a_summary_an_example_and_its_errors(api):
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        for described in methods.values():
            assert described["summary"] and described["description"].partition("The least role")[0].strip(), path
            for status, response in described["responses"].items():
                assert status == "204" or all("example" in body for body in response["content"].values()), (
                    path,
                    status,
                )
                assert int(status) < 400 or list(response["content"]) == ["application/problem+json"], (path, status)
            if path not in ("/healthz", "/readyz"):
                assert described["security"] and {"401", "403"} <= described["responses"].keys(), path


@pytest.mark.slow
def test_schemathesis_finds_no_fault_and_no_answer_outside_the_schema(new_server, tmp_path):
    with new_server() as server:
        # The document's examples name this gallery, so that requests reach past the 404s.
        gallery = server.api.gallery("vector", 3, train={}, name="staff")
        ok(gallery.enroll("Zoë", 9), 201)
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
                *("--header", f"Authorization: Bearer {server.key}", "--checks", checks),
                *("--seed", "1", "--max-examples", "8", "--phases", "examples,fuzzing"),
                *("--exclude-operation-id", "delete_gallery", "--generation-database", "none"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout[-6000:]


def test_every_error_of_the_library_has_its_status_from_the_service_alone():
    raised = [one for one in vars(errors).values() if isinstance(one, type) and issubclass(one, errors.NearspanError)]
    assert not any(hasattr(one, "status") for one in raised)
    assert [one for one in raised if status_of(one) == 500] == [errors.NearspanError]
