"""How an encoder's cosines are spread, as written beside it in `encoder.json`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from nearspan.faces.networks.encoder import SCALINGS, USUAL_SCALING, Scaling
from nearspan.networks.network_file import BadNetworks
from nearspan.networks.published import SFACE

FALSE_MATCH_RATES = (0.1, 0.01, 0.001, 0.0001)


@dataclass(frozen=True)
class Figures:
    """Cosines between the embeddings of two photos: of different people (impostor), or of one (genuine)."""

    encoder_sha256: str
    impostor_mean: float
    impostor_deviation: float
    cosines: dict[float, float]
    """For each false match rate, the cosine that this share of impostor pairs reach."""
    genuine_mean: float
    genuine_deviation: float
    mean_embedding: tuple[float, ...] | None = None
    """The mean over people of their unit embeddings."""
    scaling: Scaling = USUAL_SCALING
    people: int = 0
    """How many people were measured. With none, the figures are a cautious assumption."""
    photos: int = 0
    centred: "Figures | None" = None
    """The same without the direction of the mean embedding, where all people's embeddings share much of it."""

    @property
    def measured(self) -> bool:
        return self.people > 0

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """The figures in a file, or None where there is no file."""
        try:
            return cls._from_json(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise BadNetworks(
                f"{path} is damaged or cannot be read. Delete it, and then run `nearspan networks calibrate` again."
            ) from error

    @classmethod
    def _from_json(cls, fields: dict[str, Any]) -> Self:
        mean, centred = fields.pop("mean_embedding", None), fields.pop("centred", None)
        cosines = {float(rate): cosine for rate, cosine in fields.pop("cosines").items()}
        mean, centred = mean and tuple(map(float, mean)), centred and cls._from_json(centred)
        figures = cls(**fields, cosines=cosines, mean_embedding=mean, centred=centred)
        figures._check()
        return figures

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def _check(self) -> None:
        cosines = self.impostor_mean, self.genuine_mean, *self.cosines.values(), *(self.mean_embedding or ())
        shares = self.impostor_deviation, self.genuine_deviation, *self.cosines
        in_range = all(-1 <= cosine <= 1 for cosine in cosines) and all(0 < share < 1 for share in shares)
        has_direction = self.centred is None or any(self.mean_embedding or ())
        if not (in_range and has_direction and self.cosines and self.scaling in SCALINGS and self.people >= 0):
            raise ValueError("a figure is out of range")


# One public measurement, with YuNet on 16.5 million pairs of LFW, has a cosine of 0.289 at 1% and 0.468 at 1 in
# 100,000. A normal curve through those has mean 0.075 and deviation 0.092. These have a margin on both.
SFACE_FIGURES = Figures(
    SFACE.sha256,
    impostor_mean=0.08,
    impostor_deviation=0.1,
    cosines={0.1: 0.21, 0.01: 0.31, 0.001: 0.39, 0.0001: 0.45},
    genuine_mean=0.65,
    genuine_deviation=0.12,
)
