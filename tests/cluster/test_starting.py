"""Settings that cannot work, and databases of other versions."""

from pathlib import Path

import psycopg
import pytest
from procrastinate.schema import SchemaManager

from app.cluster.bucket import BucketBlobs
from app.errors import CannotStart
from app.wiring import prepare_storage
from tests.support.server import Server, free_port, ok, problem


def refusal(tmp_path, env, command="serve"):
    server = Server(tmp_path, env=env)
    ended = server.command(command, *(["--port", str(server.port)] if command == "serve" else []), timeout=120)
    assert ended.returncode == 2 and "Traceback" not in ended.stderr, ended.stderr
    return ended.stderr


def test_a_database_that_cannot_be_reached_is_named_without_its_password(empty, engines, tmp_path):
    url, secret = empty.env["NEARSPAN_DATABASE_URL"], engines.postgres.secret
    for wrong, cause in (
        (url.replace(secret, f"{secret}x"), "password authentication failed"),
        (url.replace(f":{engines.postgres.port}/", f":{free_port()}/"), "Connection refused"),
        (url.replace("postgresql", "mysql"), "must look like"),
    ):
        said = refusal(tmp_path, empty.env | {"NEARSPAN_DATABASE_URL": wrong})
        assert cause in said and secret not in said


def test_a_worker_needs_a_cluster(tmp_path):
    assert "NEARSPAN_DATABASE_URL" in refusal(tmp_path, {}, "worker")


@pytest.mark.parametrize("url", ["bucket", "s3://", "s3://bucket//prefix", "file:///data"])
def test_a_store_that_is_no_bucket_is_refused(url):
    with pytest.raises(CannotStart, match="s3://bucket/prefix"):
        BucketBlobs(url)


def test_a_missing_bucket_is_not_ready_and_the_log_says_why(empty, tmp_path):
    replica = empty.push(Server(tmp_path, env=empty.env | {"NEARSPAN_STORE_URL": "s3://absent"})).launch()
    while "NoSuchBucket" not in replica.log.read_text():
        assert not replica.ready()
    problem(replica.api.get("/readyz"), 503, "storage_unavailable")


def test_a_process_with_another_prefix_does_not_start(empty, tmp_path):
    empty.start(1)[0].api.gallery("vector", 2)
    mistyped = empty.env | {"NEARSPAN_STORE_URL": f"{empty.env['NEARSPAN_STORE_URL']}x"}
    for command in ("serve", "worker"):
        assert "holds none of the samples" in refusal(tmp_path, mistyped, command)


def test_a_newer_catalogue_is_left_alone(empty, tmp_path):
    empty.query("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    assert "newer" in refusal(tmp_path, empty.env, "worker")
    assert empty.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("alembic_version",)]


def test_an_older_queue_is_brought_up_to_date(empty):
    older = [file for file in sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql")) if file.name < "03.02"]
    with psycopg.connect(empty.env["NEARSPAN_DATABASE_URL"], autocommit=True) as connection:
        for file in older:
            connection.execute(file.read_text())
        connection.execute(f"COMMENT ON TABLE procrastinate_jobs IS '{older[-1].name}'")
    replica, _ = empty.start(replicas=1, workers=1)
    ok(replica.api.gallery("vector", 3).train())


def test_a_gallery_that_is_newer_than_the_statistics_is_not_scanned_for_one_sample(empty, store_of, tmp_path):
    prepare_storage(store_of(Server(tmp_path, env=empty.env)))
    fill = (
        "INSERT INTO samples SELECT %s, i, i / 5, NULL, int4send(i), int4send(i), 'pack', 0, 0, 8, 1 "
        "FROM generate_series(1, 5000) AS i"
    )
    empty.query(fill, 1)
    empty.query("ANALYZE")
    empty.query(fill, 2)
    for condition in ("subject_id = 7", "content_digest = int4send(7)", "id IN (7, 8, 9)"):
        plan = empty.query(f"EXPLAIN ANALYZE SELECT id FROM samples WHERE gallery_id = 2 AND {condition}")
        assert "Rows Removed" not in str(plan)
