"""The methods that take a fitted estimator to other programs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._model import Model
from ._to_sklearn import sklearn_twin

if TYPE_CHECKING:
    import onnx


def spelled(label: Any) -> str:
    return str(int(label)) if isinstance(label, bool) else str(label)


class Exporting:
    """Works from `_shape`, `coef_`, `intercept_` and any `classes_`, so weights that were set by hand count too."""

    def _exported(self: Any) -> Model:
        """Its outputs are in the order of `classes_`, and of two classes the second is the positive one."""
        check_is_fitted(self, "coef_")
        model: Model = self._shape.with_weights(self.coef_, self.intercept_)
        if not np.isfinite(model.values).all() or not np.isfinite(model.intercept).all():
            raise ValueError("coef_ or intercept_ is not finite. Correct it, or fit again.")
        classes = [spelled(label) for label in np.asarray(getattr(self, "classes_", [])).tolist()]
        outputs = len(model.intercept)
        if classes and outputs != (1 if len(classes) == 2 and model.scheme == "single" else len(classes)):
            raise ValueError(f"coef_ has {outputs} rows for {len(classes)} classes. Correct it, or fit again.")
        return replace(model, classes=classes, positive_class=1)

    def to_sql(
        self, table: str = "data", dialect: str = "sqlite", type: str = "value", keep: Sequence[str] | str = ()
    ) -> str:
        """One SELECT that scores each row of `table`, as `sparsefit export --format sql` writes it.

        `dialect` is "sqlite", "postgresql" or "duckdb". `type` is "value", "probability" or "margin". `keep` names
        columns to copy. A model of arrays reads the columns `feature_names_in_`, or else x0, x1 and so on.
        """
        if type not in ("value", "probability", "margin"):
            raise ValueError(f"type must be 'value', 'probability' or 'margin', not {type!r}.")
        model = self._exported()
        options = {
            "table": table,
            "dialect": dialect,
            "type": type,
            "keep": [keep] if isinstance(keep, str) else list(keep),
            "labels_are_text": np.asarray(getattr(self, "classes_", [])).dtype.kind in "OU",
        }
        try:
            return _core.to_sql(vars(model), options, list(getattr(self, "feature_names_in_", [])))
        except (_core.InputError, _core.UsageError) as error:
            raise ValueError(_core.spell_options(str(error), lambda key: key)) from None

    def to_onnx(self, dtype: Any = np.float64) -> "onnx.ModelProto":
        """A graph that scores like `predict`. It takes numbers of `dtype`, and computes in doubles.

        A classifier gives `label`, `probabilities` if its loss has them, and `margin`; a regressor gives
        `prediction`. See docs/export.md for the inputs.
        """
        model = self._exported()
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}.")
        try:
            from ._to_onnx import graph_of
        except ModuleNotFoundError as error:
            raise ImportError("to_onnx needs the onnx package. Run: pip install onnx") from error
        return graph_of(self, model, np.dtype(dtype))

    def to_sklearn(self) -> Any:
        """A fitted estimator of scikit-learn's own, with the same predictions."""
        return sklearn_twin(self, self._exported())
