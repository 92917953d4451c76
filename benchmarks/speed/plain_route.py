"""The peer that anyone could write in an afternoon: scikit-learn's PCA, LDA and 1-NN behind one FastAPI route."""

import argparse
import io
import zipfile
from pathlib import Path
from typing import Annotated

import numpy as np
import uvicorn
from fastapi import Body, FastAPI
from numpy.typing import NDArray
from PIL import Image, ImageOps
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from threadpoolctl import threadpool_limits

SIZE = (110, 55)
PCA_DIMS = 150
Picture = Annotated[bytes, Body(media_type="application/octet-stream")]


def pixels(data: bytes) -> NDArray[np.float32]:
    picture = ImageOps.equalize(Image.open(io.BytesIO(data)).convert("L").resize(SIZE, Image.Resampling.BILINEAR))
    return np.asarray(picture, np.float32).ravel()


def application(archive: Path, tuned: bool) -> FastAPI:
    """Tuned, it matches by cosine, keeps to one BLAS thread, and answers on the event loop with no hop to a thread."""
    with zipfile.ZipFile(archive) as packed:
        paths = packed.namelist()
        samples = np.stack([pixels(packed.read(path)) for path in paths])
    projections = PCA(min(PCA_DIMS, len(paths) // 2), random_state=0), LinearDiscriminantAnalysis()
    model = make_pipeline(*projections, *([Normalizer()] if tuned else []), KNeighborsClassifier(1))
    model.fit(samples, [path.partition("/")[0] for path in paths])

    def classify(picture: Picture) -> dict[str, str]:
        return {"subject": str(model.predict(pixels(picture)[None])[0])}

    async def classify_on_the_loop(picture: Picture) -> dict[str, str]:
        return classify(picture)

    if tuned:
        threadpool_limits(1)
    app = FastAPI()
    app.post("/classify")(classify_on_the_loop if tuned else classify)
    app.get("/readyz")(lambda: "ready")
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--port", type=int, required=True)
    arguments = parser.parse_args()
    uvicorn.run(application(arguments.archive, arguments.tuned), port=arguments.port, access_log=False)
