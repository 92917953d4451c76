"""A recipe as callers write it, for training and for evaluation."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, field_validator

from nearspan.core.recipe import Choices, ClassifierName, Method, ProjectionName, RepresentationName

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class RecipeChoices(BaseModel):
    """`method` is a preset of the other fields. What is left out is fitted to the gallery."""

    model_config = ConfigDict(extra="forbid")

    method: Method = "auto"
    representation: RepresentationName | None = None
    projection: ProjectionName | None = Field(None, description="`none` means no PCA either.")
    classifier: ClassifierName | None = None
    size: tuple[StrictInt, StrictInt] | None = Field(None, description="[width, height]")
    equalize: StrictBool | None = Field(None, description="Histogram equalisation.")
    pca_dims: StrictInt | None = Field(None, description="Dimensions after the PCA that comes before a projection.")
    dims: StrictInt | None = Field(None, description="Dimensions after the projection.")
    neighbors: StrictInt | None = Field(None, description="MNSMC's k: the rival subjects for each sample.")
    ridge: Number | None = Field(None, description="λ of the ridge forms.")
    rank: StrictInt | None = Field(None, description="Leading directions that the NOM keeps.")
    false_match_rate: Number = Field(0.01, gt=0, le=1, description="The share of strangers who may be given a name.")

    @field_validator("projection", mode="before")
    @classmethod
    def _point_to_method(cls, value: Any) -> Any:
        if value == "nomr":
            raise ValueError('NOMR is a method, not a projection. Send "method": "nomr"')
        return value

    def choices(self) -> Choices:
        return Choices(**self.model_dump(include=set(RecipeChoices.model_fields)))
