"""Following a job, and the `job` commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.output import local_time, newest, percent, progress, say, show, show_json, table, warn
from nearspan.schemas.fields import Record
from nearspan.schemas.jobs import JobReport

if TYPE_CHECKING:
    from nearspan import Client

JobId = Annotated[str, typer.Argument(help="The job's id.")]
job = typer.Typer(name="job", help="List, follow and cancel jobs.")


def follow(client: "Client", started: JobReport, label: str, shape: type[Record]) -> Record:
    """Wait for a job that this command started. Ctrl-C cancels it."""
    from nearspan.client.operations import outcome

    try:
        return outcome(shape, _watched(client, started.id, label))
    except KeyboardInterrupt:
        warn(f"The job is {client.cancel(started.id).status}.")
        raise


def leave(started: JobReport, as_json: bool) -> None:
    show(started, as_json, started.id)


def _watched(client: "Client", job_id: str, label: str) -> JobReport:
    with progress(label) as report:
        return client.wait(job_id, on_progress=lambda now: report(now.progress))


@job.command("list")
def list_jobs(
    gallery: Annotated[str | None, typer.Argument(help="Only this gallery's.")] = None,
    limit: options.Limit = 20,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """List jobs, newest first."""
    with connected(url) as client:
        found = newest(client.jobs(gallery), limit)
    if as_json:
        return show_json(found)
    rows = [(j.id, j.type, j.gallery, _purpose(j), j.status, percent(j.progress), local_time(j.created)) for j in found]
    return table(("id", "type", "gallery", "for", "status", "done>", "created"), rows, "There are no jobs.")


def _purpose(found: JobReport) -> str:
    """An import's files, or the methods of a training or an evaluation."""
    if not (request := found.request):
        return "automatic" if found.automatic else ""
    if found.type == "import":
        return ", ".join(filter(None, (request["filename"], request["roster_filename"])))
    stages = ("method", "representation", "projection", "classifier")
    return ", ".join("/".join(filter(None, map(recipe.get, stages))) for recipe in request.get("recipes", [request]))


@job.command("show")
def show_job(job_id: JobId, as_json: options.Json = False, url: options.Url = None) -> None:
    """Show a job's state. With --json, its result too."""
    with connected(url) as client:
        _show(client.job(job_id), as_json)


@job.command()
def wait(job_id: JobId, as_json: options.Json = False, url: options.Url = None) -> None:
    """Wait until a job has ended."""
    with connected(url) as client:
        _show(_watched(client, job_id, "Waiting"), as_json)


@job.command()
def cancel(job_id: JobId, as_json: options.Json = False, url: options.Url = None) -> None:
    """Cancel a job. An import keeps what it has enrolled."""
    with connected(url) as client:
        _show(client.cancel(job_id), as_json)


def _show(found: JobReport, as_json: bool) -> None:
    show(found, as_json, f"{found.type} job {found.id}: {found.status}, {percent(found.progress)} done.")
    if found.error and not as_json:
        say(found.error["detail"])
