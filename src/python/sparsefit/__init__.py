"""Fast, certified linear models with scikit-learn's names. See docs/python.md for the differences."""

import os

from . import _core
from ._classifiers import LinearSVC, LogisticRegression
from ._engine import SparsefitWarning
from ._files import load, load_libsvm
from ._huber import HuberRegressor
from ._lasso_search import ElasticNetCV, LassoCV
from ._logistic_search import LogisticRegressionCV
from ._paths import enet_path, lasso_path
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
from ._ridge_classifier import RidgeClassifier
from ._ridge_search import RidgeCV
from ._support_regression import LinearSVR
from ._tables import TableClassifier, TableRegressor

__version__ = _core.version
__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "GammaRegressor",
    "HuberLossRegressor",
    "HuberRegressor",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LinearSVC",
    "LinearSVR",
    "LogisticRegression",
    "LogisticRegressionCV",
    "PoissonRegressor",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "RidgeClassifier",
    "SparsefitWarning",
    "TableClassifier",
    "TableRegressor",
    "TweedieRegressor",
    "enet_path",
    "lasso_path",
    "load",
    "load_libsvm",
]

# Pickles then name the public path, and outlive any move of a class.
for _name in __all__:
    globals()[_name].__module__ = __name__

os.register_at_fork(before=_core.before_fork, after_in_child=_core.after_fork_in_child)
