"""The application, with additions as FastAPI's docs make them."""

from typing import Annotated, get_args

from fastapi import Depends, HTTPException
from pydantic import BaseModel

from app.api.dependencies import InGallery, guarded_router, needs
from app.api.v1.pages import Paged, Paging
from app.main import app

router = guarded_router("Notes", "/v1/galleries/{gallery}")


class Note(BaseModel):
    text: str


def given_prefix(prefix: str = ""):
    return prefix


@router.post("/notes", dependencies=[needs("enroll")])
def add_note(call: InGallery, body: Note, prefix: Annotated[str, Depends(given_prefix)]):
    return {"note": f"{call.gallery.kind} {prefix} {body.text}"}


@app.get("/double")
def double(number: int):
    if number == 13:
        raise HTTPException(409, "Not that one.")
    return {"double": 2 * number}


@app.get("/fault")
async def fault():
    raise ZeroDivisionError


@app.middleware("http")
async def add_header(request, call_next):
    response = await call_next(request)
    response.headers["x-added"] = "yes"
    return response


app.include_router(router)
app.dependency_overrides[get_args(Paged)[1].dependency] = lambda: Paging("", limit=1)
