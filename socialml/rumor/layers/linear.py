"""A linear classifier of scikit-learn, as a model's kept `weights` and `bias`."""

from typing import Any

import numpy as np
from sklearn.base import clone

from socialml.core.blas import one_blas_thread
from socialml.core.state import check_shapes
from socialml.rumor.claims import Claims
from socialml.rumor.data import RumorData
from socialml.rumor.task import RumorModel


@one_blas_thread()
def fit_linear(
    model: RumorModel, classifier: Any, features: Any, train: Claims, data: RumorData
) -> None:
    for fit, held in data.training_folds():
        partial = clone(classifier).fit(features[fit], train.labels[fit])
        model.calibrate_on(partial.decision_function(features[held]), train.select(held))
    classifier.fit(features, train.labels)
    model.keep("weights", classifier.coef_[0] if model.outputs == 1 else classifier.coef_.T.copy())
    model.keep("bias", classifier.intercept_)


def linear_scores(model: RumorModel, features: Any) -> np.ndarray:
    return features @ model.kept_array("weights") + model.kept_array("bias")


def check_linear(model: RumorModel, width: int) -> None:
    check_shapes(model, {"weights": (width, *model.score_shape), "bias": (model.outputs,)})
