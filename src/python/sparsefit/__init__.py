"""Fast, certified linear models with scikit-learn's names. See docs/python.md for the differences."""

import os

from . import _core
from ._classifiers import LinearSVC, LogisticRegression
from ._engine import SparsefitWarning
from ._files import load, load_libsvm
from ._lasso_search import ElasticNetCV, LassoCV
from ._logistic_search import LogisticRegressionCV
from ._regressors import (
    ElasticNet,
    GammaRegressor,
    HuberLossRegressor,
    Lasso,
    LinearRegression,
    PoissonRegressor,
    QuantileRegressor,
    Ridge,
    TweedieRegressor,
)
from ._tables import TableClassifier, TableRegressor

__version__ = _core.version
__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "GammaRegressor",
    "HuberLossRegressor",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "PoissonRegressor",
    "QuantileRegressor",
    "Ridge",
    "SparsefitWarning",
    "TableClassifier",
    "TableRegressor",
    "TweedieRegressor",
    "load",
    "load_libsvm",
]

# Pickles then name the public path, and outlive any move of a class.
for _name in __all__:
    globals()[_name].__module__ = __name__

os.register_at_fork(before=_core.before_fork, after_in_child=_core.after_fork_in_child)
