"""Linear maps that are learned from a gallery: PCA, LDA, MMC and MNSMC."""

from nearspan.projections.classical import LinearDiscriminant, MaximumMargin, PrincipalComponents
from nearspan.projections.mnsmc import NearestSubspaceMargin, NearestSubspaceRatio
from nearspan.projections.projection import Examples, NoProjection, Projection

__all__ = [
    "Examples",
    "LinearDiscriminant",
    "MaximumMargin",
    "NearestSubspaceMargin",
    "NearestSubspaceRatio",
    "NoProjection",
    "PrincipalComponents",
    "Projection",
]
