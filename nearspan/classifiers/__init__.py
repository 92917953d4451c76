"""How far a probe is from each subject: NN, LRC, RRC, SRC and CRC."""

from nearspan.classifiers.classifier import Classifier
from nearspan.classifiers.coded import CollaborativeRepresentation, SparseRepresentation
from nearspan.classifiers.nearest import NearestMean, NearestNeighbour
from nearspan.classifiers.subspaces import LinearRegression, RidgeRegression

__all__ = [
    "Classifier",
    "CollaborativeRepresentation",
    "LinearRegression",
    "NearestMean",
    "NearestNeighbour",
    "RidgeRegression",
    "SparseRepresentation",
]
