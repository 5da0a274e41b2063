"""A fitted model and its inference, from the definitions."""

import numpy as np
from scipy import stats

from .criteria import CRITERIA, auto_k, criterion, minimise
from .rules import FAMILIES, family_factors, rule_k
from .spectrum import decompose


class Model:
    """The estimate whose canonical coefficients are `factors * alpha`. Names follow ridgekit's Fit."""

    def __init__(self, spectrum, factors, k=np.nan):
        s = self.spectrum = spectrum
        self.factors, self.k = factors, k
        self.coef_scaled = s.E @ (factors * s.alpha)
        self.coef = self.coef_scaled / s.scales
        self.intercept = s.y_mean - s.x_mean @ self.coef
        self.ols_coef = s.E @ s.alpha / s.scales
        self.edf = factors.sum()
        self.rss = ((s.response - s.Z @ self.coef_scaled) ** 2).sum()
        self.r2 = 1 - self.rss / (s.response**2).sum()
        self.residual_dof = s.dof + ((1 - factors) ** 2).sum()
        self.w_diagonal = s.E**2 @ (factors**2 / s.lam)
        self.vif = self.w_diagonal * (s.Z**2).sum(0)
        self.bias2 = ((1 - factors) ** 2 * s.alpha**2).sum()
        self.abs_shrinkage = np.abs(s.E @ s.alpha).sum() - np.abs(self.coef_scaled).sum()
        self.rel_shrinkage = self.abs_shrinkage / np.abs(s.E @ s.alpha).sum()

    @property
    def s2(self):
        return self.spectrum.s2

    @property
    def s2_k(self):
        return self.rss / self.residual_dof

    @property
    def se(self):
        return np.sqrt(self.s2_k * self.w_diagonal) / self.spectrum.scales

    @property
    def variance(self):
        return self.s2 * self.w_diagonal.sum()

    @property
    def mse(self):
        return self.variance + self.bias2

    @property
    def adj_r2(self):
        return 1 - (1 - self.r2) * self.spectrum.n0 / (self.spectrum.n0 - self.edf)

    @property
    def aic(self):
        return self.information(2)

    @property
    def bic(self):
        return self.information(np.log(self.spectrum.n))

    def information(self, price):
        s = self.spectrum
        return s.n * np.log(self.rss / s.n) + price * (self.edf + s.has_intercept)

    def predict(self, X):
        return self.intercept + X @ self.coef

    def quadratic_form(self, X, diagonal):
        """z' E diag(diagonal) E' z for each row, plus the intercept's share."""
        s = self.spectrum
        return ((X - s.x_mean) / s.scales @ s.E) ** 2 @ diagonal + s.has_intercept / s.weights.sum()

    def leverage(self, X, weights=1.0):
        return weights * self.quadratic_form(X, self.factors / self.spectrum.lam)

    def press(self, X, y, weights=1.0):
        return (weights * ((y - self.predict(X)) / (1 - self.leverage(X, weights))) ** 2).sum()

    def predict_interval(self, X, level=0.95, weights=1.0):
        variance = self.s2_k * (1 / weights + self.quadratic_form(X, self.factors**2 / self.spectrum.lam))
        return interval(self.predict(X), np.sqrt(variance), self.residual_dof, level)

    def coverage(self, X, y, level=0.95, weights=1.0):
        low, high = self.predict_interval(X, level, weights).T
        return 100 * np.mean((low <= y) & (y <= high))

    def sampling_law(self, method):
        """The centre, standard error and degrees of freedom behind an interval or a test."""
        s = self.spectrum
        if method == "ols":
            return self.ols_coef, np.sqrt(s.s2 * s.E**2 @ (1 / s.lam)) / s.scales, s.dof
        if method == "sandwich":
            return self.coef, self.se, self.residual_dof
        inverse = np.linalg.inv(s.Z.T @ s.Z + self.k * np.eye(s.p))
        return self.coef, np.sqrt(self.s2_k * np.diag(inverse)) / s.scales, self.residual_dof

    def conf_int(self, level=0.95, method="ols"):
        return interval(*self.sampling_law(method), level)

    def p_values(self, method="ols"):
        centre, error, dof = self.sampling_law(method)
        return 2 * stats.t.sf(np.abs(centre / error), dof)


def interval(centre, error, dof, level):
    half = stats.t.ppf((1 + level) / 2, dof) * error
    return np.column_stack([centre - half, centre + half])


def choose_k(k, spectrum, literal=False):
    """The number that a number, a rule's name or a criterion's name stands for."""
    if not isinstance(k, str):
        return k
    if k == "auto":
        return auto_k(spectrum)
    if k in CRITERIA:
        return minimise(lambda ks: criterion(k, spectrum, ks), spectrum)
    return rule_k(k, spectrum, literal)


def fit(X, y, k="auto", *, scale="sd", intercept=True, weights=None, literal=False):
    """The Model for a number, or for the name of a rule, criterion or family."""
    spectrum = decompose(X, y, scale, intercept, weights)
    if k in FAMILIES:
        return Model(spectrum, family_factors(k, spectrum, literal))
    k = choose_k(k, spectrum, literal)
    return Model(spectrum, spectrum.lam / (spectrum.lam + k), k)
