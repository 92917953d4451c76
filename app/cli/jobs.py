"""Following a job, and the `job` commands."""

from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.output import Shown, listing, local_time, newest, percent, progress, say, warn
from nearspan.schemas.fields import Record
from nearspan.schemas.jobs import JobReport

JobId = Annotated[str, typer.Argument(help="The job's id.")]
job = typer.Typer(name="job", help="List, follow and cancel jobs.")


def follow(client: Server, started: JobReport, label: str, shape: type[Record]) -> Record:
    """Wait for a job that this command started. Ctrl-C cancels it."""
    from nearspan.client.operations import outcome

    try:
        return outcome(shape, _watched(client, started.id, label))
    except KeyboardInterrupt:
        warn(f"The job is {client.cancel(started.id).status}.")
        raise


def _watched(client: Server, job_id: str, label: str) -> JobReport:
    with progress(label) as report:
        return client.wait(job_id, on_progress=lambda now: report(now.progress))


@job.command("list")
def list_jobs(
    client: Server,
    gallery: Annotated[str | None, typer.Argument(help="Only this gallery's.")] = None,
    limit: options.Limit = 20,
) -> Shown:
    """List jobs, newest first."""
    found = newest(client.jobs(gallery), limit)
    rows = [(j.id, j.type, j.gallery, _purpose(j), j.status, percent(j.progress), local_time(j.created)) for j in found]
    return listing(found, ("id", "type", "gallery", "for", "status", "done>", "created"), rows, "There are no jobs.")


def _purpose(found: JobReport) -> str:
    """An import's files, or the methods of a training or an evaluation."""
    if not (request := found.request):
        return "automatic" if found.automatic else ""
    if found.type == "import":
        return ", ".join(filter(None, (request["filename"], request["roster_filename"])))
    stages = ("method", "representation", "projection", "classifier")
    return ", ".join("/".join(filter(None, map(recipe.get, stages))) for recipe in request.get("recipes", [request]))


@job.command("show")
def show_job(client: Server, job_id: JobId) -> Shown:
    """Show a job's state. With --json, its result too."""
    return _shown(client.job(job_id))


@job.command()
def wait(client: Server, job_id: JobId) -> Shown:
    """Wait until a job has ended."""
    return _shown(_watched(client, job_id, "Waiting"))


@job.command()
def cancel(client: Server, job_id: JobId) -> Shown:
    """Cancel a job. An import keeps what it has enrolled."""
    return _shown(client.cancel(job_id))


def _shown(found: JobReport) -> Shown:
    def describe() -> None:
        say(f"{found.type} job {found.id}: {found.status}, {percent(found.progress)} done.")
        if found.error:
            say(found.error["detail"])

    return Shown(found, describe)
