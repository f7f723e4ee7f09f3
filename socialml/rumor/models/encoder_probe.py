"""A linear probe (Alain and Bengio 2016): logistic regression on a frozen encoder's layers.

    p = softmax(W z + b)

z is the source post's mean piece in the middle layers, the last or both, in z-scores. The layers
and the penalty are those that best rank held-out claims, held out as the test's are.
"""

from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat
from scipy.special import log_softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from socialml.core.blas import one_blas_thread
from socialml.core.errors import InputError
from socialml.core.state import check_indices, check_shapes
from socialml.rumor.claims import Claims
from socialml.rumor.data import RumorData
from socialml.rumor.layers.encoders import choose_encoder, kept_encoder, plain_text
from socialml.rumor.layers.linear import check_linear, fit_linear, linear_scores
from socialml.rumor.layers.sentences import sentence_vectors
from socialml.rumor.scores import as_columns
from socialml.rumor.task import ScoredOnce

LAYERS = {"middle": [0], "last": [1], "both": [0, 1]}
INVERSE_PENALTIES = [1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 1e-1]
_UNTUNED = "both", 1e-2  # when nothing can be held out
_WORDS = HashingVectorizer(n_features=2 * 256)  # stands in for both layers without an encoder

Folds = list[tuple[np.ndarray, np.ndarray]]


class EncoderProbe(ScoredOnce):
    reads_images = reads_replies = False

    def __init__(
        self,
        *,
        text_encoder: str | None,
        layers: Literal["middle", "last", "both"] | None,
        inverse_penalty: PositiveFloat | None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.text_encoder, self.layers = text_encoder, layers
        self.inverse_penalty = inverse_penalty

    def learn(self, train: Claims, data: RumorData) -> None:
        if self.text_encoder is not None:
            choose_encoder(self, self.text_encoder, train)
        vectors, labels = self._vectors(train), train.labels
        spreads = vectors.std(axis=0)
        self.keep("means", vectors.mean(axis=0))
        self.keep("spreads", np.where(spreads > 1e-6, spreads, np.inf))
        vectors, folds = self._z_scores(vectors), data.training_folds()
        if len(val := data.parts["val"]):
            folds.append((np.arange(len(train)), len(train) + np.arange(len(val))))
            vectors = np.concatenate([vectors, self._z_scores(self._vectors(val))])
            labels = np.append(labels, val.labels)
        layers, inverse_penalty = self._choose(vectors, labels, folds)
        self.notes.append(f"chose model.layers={layers} model.inverse_penalty={inverse_penalty:g}")
        self.keep("read_layers", np.array(LAYERS[layers]))
        features = _flat(vectors[: len(train)], LAYERS[layers])
        fit_linear(self, _regression(inverse_penalty), features, train, data)
        self._chosen = {"layers": layers, "inverse_penalty": inverse_penalty}

    @one_blas_thread()
    def _choose(self, vectors: np.ndarray, labels: np.ndarray, folds: Folds) -> tuple[str, float]:
        layers = [self.layers] if self.layers else list(LAYERS)
        penalties = [self.inverse_penalty] if self.inverse_penalty else INVERSE_PENALTIES
        folds = [(fit, held) for fit, held in folds if len(set(labels[held])) > 1]
        if not folds or len(layers) == len(penalties) == 1:
            return self.layers or _UNTUNED[0], self.inverse_penalty or _UNTUNED[1]
        merits = dict.fromkeys(product(layers, penalties), 0.0)
        for name, (fit, held) in product(layers, folds):
            known, unknown = (_flat(vectors[rows], LAYERS[name]) for rows in (fit, held))
            regression = _regression(1).set_params(warm_start=True, tol=1e-3)
            for penalty in penalties:
                regression.set_params(C=penalty).fit(known, labels[fit])
                auc = _mean_auc(regression.decision_function(unknown), labels[held])
                merits[name, penalty] += len(held) * auc
        return max(merits, key=merits.__getitem__)

    def chosen_settings(self) -> dict[str, Any]:
        return vars(self).get("_chosen", {})

    def scores(self, claims: Claims) -> np.ndarray:
        vectors = self._z_scores(self._vectors(claims))
        return linear_scores(self, _flat(vectors, self.kept_array("read_layers").tolist()))

    @cached_property
    def _encoder(self) -> str | None:
        return None if self.text_encoder is None else kept_encoder(self, self.text_encoder)

    def _vectors(self, claims: Claims) -> np.ndarray:
        """(claims, 2, width)"""
        sources = claims.first(1).texts
        if self._encoder is not None:
            return sentence_vectors(sources, self._encoder, self.device)
        words = _WORDS.transform(map(plain_text, sources))
        return words.toarray().reshape(len(claims), 2, -1).astype(np.float32)

    def _z_scores(self, vectors: np.ndarray) -> np.ndarray:
        means, spreads = map(self.kept_array, ("means", "spreads"))
        if vectors.shape[1:] != means.shape:
            raise InputError(f"{self._encoder} is not the encoder that this model knew")
        return (vectors - means) / spreads

    def check_state(self) -> None:
        super().check_state()
        if self.text_encoder is not None:
            kept_encoder(self, self.text_encoder)
        layers, width = self.kept_array("read_layers"), self.kept_array("means").shape[-1]
        check_indices("read_layers", layers, 2)
        check_shapes(self, {"means": (2, width), "spreads": (2, width)})
        check_linear(self, len(layers) * width)


def _flat(vectors: np.ndarray, layers: list[int]) -> np.ndarray:
    return vectors[:, layers].reshape(len(vectors), -1)


def _regression(inverse_penalty: float) -> LogisticRegression:
    return LogisticRegression(C=inverse_penalty, class_weight="balanced", max_iter=1000)


def _mean_auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """Of each class against the rest. It ignores the scale, which calibration sets afterwards."""
    log_p = log_softmax(as_columns(scores), axis=1)
    return float(np.mean([roc_auc_score(labels == n, log_p[:, n]) for n in np.unique(labels)]))
