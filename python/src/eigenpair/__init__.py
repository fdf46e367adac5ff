"""Embeddings from "these two things go together", classifiers from a few labels, and a bound on their error.

The work is done by the eigenpair program, which this package carries.
"""

from ._classifier import FewLabelClassifier
from ._estimators import SpectralClustering, SpectralEmbedding
from ._messages import EigenpairWarning, NothingKnownError, UnknownIDError
from ._model import Model, load
from ._results import (
    Applied,
    Audit,
    Certificate,
    Clustering,
    Guarantee,
    Info,
    Probe,
    ProbeScores,
    RecommendationTest,
    Sweep,
)
from ._server import Server
from ._verbs import audit, embed, sweep, train

__all__ = [
    "Applied",
    "Audit",
    "Certificate",
    "Clustering",
    "EigenpairWarning",
    "FewLabelClassifier",
    "Guarantee",
    "Info",
    "Model",
    "NothingKnownError",
    "Probe",
    "ProbeScores",
    "RecommendationTest",
    "Server",
    "SpectralClustering",
    "SpectralEmbedding",
    "Sweep",
    "UnknownIDError",
    "audit",
    "embed",
    "load",
    "sweep",
    "train",
]
