"""sparsefit's objective and its minimum in 120-digit arithmetic, for small dense problems."""

import mpmath
from mpmath import mpf

mpmath.mp.dps = 120


class ExactProblem:
    """Parameters are (features + 1) x outputs, flattened, with the intercepts last. `classes` is 0 for regression."""

    def __init__(self, x, y, row_weights, classes, l1, l2, intercept):
        total = sum(map(mpf, row_weights))
        self.rows = [
            ([*map(mpf, row), mpf(intercept)], target, mpf(s) / total) for row, target, s in zip(x, y, row_weights) if s
        ]
        self.classes, self.outputs = classes, classes if classes > 2 else 1
        penalised = len(x[0]) * self.outputs
        self.l1 = [mpf(l1)] * penalised + [0] * self.outputs
        self.l2 = [mpf(l2)] * penalised + [0] * self.outputs

    def parameters_of(self, model):
        parameters = [mpf(0)] * (len(self.l1) - self.outputs) + [*map(mpf, model["intercept"])]
        for k, weights in enumerate(model["weights"]):
            for feature, weight in zip(model["features"], weights):
                parameters[feature * self.outputs + k] = mpf(weight)
        return parameters

    def row_loss(self, w, row, target):
        """The loss, and its first and second derivatives in the margins."""
        z = [mpmath.fdot(row, w[k :: self.outputs]) for k in range(self.outputs)]
        if self.classes == 0:
            return (z[0] - target) ** 2 / 2, [z[0] - target], [[1]]
        scores = [0, *z] if self.classes == 2 else z
        masses = [mpmath.exp(max(score - max(scores), -2000)) for score in scores]
        p = [mass / sum(masses) for mass in masses]
        kept = range(self.classes - self.outputs, self.classes)
        loss = mpmath.log(sum(masses)) + max(scores) - scores[target]
        return loss, [p[k] - (k == target) for k in kept], [[p[k] * ((k == m) - p[m]) for m in kept] for k in kept]

    def value(self, w):
        penalty = sum(l1 * abs(v) + l2 * v * v / 2 for v, l1, l2 in zip(w, self.l1, self.l2))
        return penalty + sum(s * self.row_loss(w, row, target)[0] for row, target, s in self.rows)

    def derivatives(self, w):
        size = len(w)
        gradient, hessian = [l2 * v for v, l2 in zip(w, self.l2)], mpmath.diag(self.l2).tolist()
        for row, target, s in self.rows:
            _, first, second = self.row_loss(w, row, target)
            for a in range(size):
                (j, k), line = divmod(a, self.outputs), hessian[a]
                gradient[a] += s * row[j] * first[k]
                for b in range(size if row[j] else 0):
                    line[b] += s * row[j] * row[b // self.outputs] * second[k][b % self.outputs]
        return gradient, hessian

    def newton_direction(self, w):
        """On the weights that are not zero or want to leave it, each held on its side of zero."""
        gradient, hessian = self.derivatives(w)
        sides = {a: mpmath.sign(v or -gradient[a]) for a, v in enumerate(w) if v or abs(gradient[a]) > self.l1[a]}
        while sides:
            units = {a: 1 / mpmath.sqrt(hessian[a][a] + mpf(10) ** -200) for a in sides}
            matrix = mpmath.matrix([[hessian[a][b] * units[a] * units[b] for b in sides] for a in sides])
            right = [-(gradient[a] + side * self.l1[a]) * units[a] for a, side in sides.items()]
            solution = mpmath.lu_solve(matrix + mpmath.eye(len(sides)) * mpf(10) ** -60, right)
            step = {a: size * units[a] for a, size in zip(sides, solution)}
            wrong = [a for a in sides if self.l1[a] and not w[a] and step[a] * sides[a] < 0]
            if not wrong:
                return step, mpmath.fdot(right, solution)
            del sides[wrong[0]]
        return {}, 0

    def minimum(self, w):
        """An active-set Newton method from `w`. Every iterate is feasible, so the result is never below F*."""
        value = self.value(w)
        for _ in range(80):
            step, decrement = self.newton_direction(w)
            if decrement <= value * mpf(10) ** -22:
                break
            crossings = {a: -w[a] / d for a, d in step.items() if self.l1[a] and w[a] * d < 0}
            length = min([mpf(1), *crossings.values()])
            for _ in range(100):
                trial = [0 if crossings.get(a) == length else v + length * step.get(a, 0) for a, v in enumerate(w)]
                if (lower := self.value(trial)) < value:
                    break
                length /= 8
            else:
                break
            w, value = trial, lower
        return value
