"""Small problems of every kind, and their optima from Clarabel, a general conic solver."""

import warnings
from dataclasses import dataclass, field

import cvxpy as cp
import numpy as np

from program import train, write
from reference_objective import CLASS_LOSSES, LOG_LINK_LOSSES, PARAMETERS, Objective, parameter_of
from samples import write_table
from sparsefit_model import dense_weights

LOSSES = ["logistic", "squared", "poisson", "gamma", "tweedie", "huber", "quantile", "squared-hinge", "hinge"]


def labels_for(loss, margins, random):
    if loss in CLASS_LOSSES:
        return (margins + random.logistic(size=len(margins)) > 0).astype(int)
    if loss not in LOG_LINK_LOSSES:
        return margins + random.standard_t(3, len(margins))
    counts = 2 if loss == "gamma" else random.poisson(np.exp(margins))
    return counts if loss == "poisson" else random.gamma(counts, np.exp(margins) if loss == "gamma" else 0.7)


def lines(rows, name):
    return write("".join(" ".join(map(repr, np.atleast_1d(row).tolist())) + "\n" for row in rows), name)


@dataclass
class Case:
    """Features have the ids 1, 2, ..."""

    loss: str
    x: np.ndarray
    y: np.ndarray
    l1: float = 0.0
    l2: float = 0.0
    parameter: float | None = None
    intercept: bool = True
    row_weights: np.ndarray | None = None
    offsets: np.ndarray | None = None
    factors: dict = field(default_factory=dict)
    limits: dict = field(default_factory=dict)
    prior: np.ndarray | None = None

    @staticmethod
    def random(loss, seed=0, rows=150, columns=6, **fields):
        random = np.random.default_rng(seed)
        x = random.normal(0.3, size=(rows, columns)) * (random.random((rows, columns)) < 0.7)
        y = labels_for(loss, x @ random.normal(size=columns) / np.sqrt(columns), random)
        return Case(loss, x, y, **fields)

    def with_rules(self, rules, seed=0):
        random = np.random.default_rng(seed + 1000)
        if "weights" in rules:
            self.row_weights = random.choice([0, 0.5, 1, 3], len(self.y))
        if "offsets" in rules:
            self.offsets = random.normal(0.2, 0.5, len(self.y))
        if "factors" in rules:
            self.factors = {1: 0.0, 2: 4.0, 5: 0.1}
        if "limits" in rules:
            self.limits = {1: (-0.1, 0.3), 2: (0.0, np.inf), 3: (-np.inf, -0.07), 4: (0.13, 0.13)}
        if "prior" in rules:
            self.prior = random.normal(size=self.x.shape[1]) / np.sqrt(self.x.shape[1])
        return self

    def shape(self):
        """The fields that name the loss in a model file."""
        key, usual = PARAMETERS.get(self.loss, (None, None))
        return {"loss": self.loss} | ({key: self.parameter or usual} if key else {})

    def data_flags(self):
        flags = [write_table(self.x, self.y), *(f"--{key}={value}" for key, value in self.shape().items())]
        flags += [] if self.intercept else ["--no-intercept"]
        for flag, rows in (("--row-weights", self.row_weights), ("--offsets", self.offsets)):
            flags += [] if rows is None else [flag, lines(rows, flag[2:])]
        if self.factors:
            flags += ["--penalty-factors", write("".join(f"{j} {f}\n" for j, f in self.factors.items()), "factors")]
        if self.limits:
            flags += ["--limits", write("".join(f"{j} {a} {b}\n" for j, (a, b) in self.limits.items()), "limits")]
        if self.prior is not None:
            model = {"format_version": 2, "classes": ["0", "1"]}
            model |= {"intercept": [0], "features": [*range(1, len(self.prior) + 1)], "weights": [self.prior.tolist()]}
            flags += ["--prior", write(model | self.shape(), "prior.json")]
        return flags

    def flags(self):
        return [*self.data_flags(), "--l1", self.l1, "--l2", self.l2]

    def objective(self):
        factors = np.array([self.factors.get(j + 1, 1.0) for j in range(self.x.shape[1])])
        offsets, prior = (0.0 if part is None else part for part in (self.offsets, self.prior))
        parameter = parameter_of(self.shape())
        return Objective(
            self.x, self.y, self.loss, self.l1, self.l2, self.row_weights, parameter, offsets, factors, prior
        )

    def losses(self, z):
        """Up to a constant."""
        y, sign, parameter = self.y, 2 * self.y - 1, parameter_of(self.shape())
        if self.loss in LOG_LINK_LOSSES:
            a, b = 2 - parameter, parameter - 1
            return (cp.exp(a * z) / a if a else z) + cp.multiply(y, cp.exp(-b * z) / b if b else -z)
        return {
            "logistic": lambda: cp.logistic(-cp.multiply(sign, z)),
            "squared": lambda: cp.square(z - y) / 2,
            "huber": lambda: cp.huber(z - y, parameter) / 2,
            "quantile": lambda: cp.maximum(parameter * (y - z), (parameter - 1) * (y - z)),
            "squared-hinge": lambda: cp.square(cp.pos(1 - cp.multiply(sign, z))),
            "hinge": lambda: cp.pos(1 - cp.multiply(sign, z)),
        }[self.loss]()

    def solve(self):
        """The objective, the weights and the intercept. They are feasible, so the first is never below F*."""
        objective, w, b = self.objective(), cp.Variable(self.x.shape[1]), cp.Variable()
        shares = np.ones(len(self.y)) if self.row_weights is None else self.row_weights
        total = shares / shares.sum() @ self.losses(self.x @ w + self.intercept * b + objective.offsets)
        moves = w - objective.prior
        total += self.l1 * objective.factors @ cp.abs(moves) + self.l2 / 2 * objective.factors @ cp.square(moves)
        lower, upper = np.array([self.limits.get(j + 1, (-np.inf, np.inf)) for j in range(w.size)]).T
        holds = [
            side * w[j] >= side * end[j]
            for side, end in ((1, lower), (-1, upper))
            for j in np.flatnonzero(np.isfinite(end))
        ]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the tolerances are at the edge of what it can confirm
            cp.Problem(cp.Minimize(total), holds).solve(
                cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11
            )
        weights, intercept = np.clip(w.value, lower, upper), self.intercept * float(b.value)
        return objective(weights, intercept), weights, intercept

    def check(self, *flags, **keywords):
        """Fit, and hold the result and its certificate against the independent optimum."""
        result, model = train(*self.flags(), *flags, **keywords)
        weights = dense_weights(model, self.x.shape[1], 1)[0]
        value, optimum = self.objective()(weights, model["intercept"][0]), self.solve()[0]
        assert result["status"] == "converged"
        assert abs(result["objective"] / value - 1) < 1e-10
        assert -1e-6 < 1 - optimum / value <= result["gap"] + 1e-13
        assert result["gap"] <= 1e-6
        assert result["certified"] or (self.loss in LOSSES[:2] and not (self.l1 or self.l2 or self.limits))
        assert all(lower <= weights[j - 1] <= upper for j, (lower, upper) in self.limits.items())
        return result, weights
