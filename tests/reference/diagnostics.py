"""Collinearity diagnostics of a design of full rank with two columns or more."""

from types import SimpleNamespace

import numpy as np
from scipy import stats

from .model import fit


def diagnose(X, y=None, weights=None):
    """The diagnostics under ridgekit's names. Weights must be positive."""
    n, p = X.shape
    w = np.ones(n) if weights is None else weights
    covariance = np.cov(X.T, aweights=w)
    R = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    eigenvalues = np.linalg.eigvalsh(R)[::-1]
    vif = np.diag(np.linalg.inv(R))
    chi2, dof = -(n - 1 - (2 * p + 5) / 6) * np.log(eigenvalues).sum(), p * (p - 1) // 2
    f_statistics = (vif - 1) * (n - p) / (p - 1)

    design = np.column_stack([np.ones(n), X]) * np.sqrt(w)[:, None]
    _, singular, Vt = np.linalg.svd(design / np.linalg.norm(design, axis=0), full_matrices=False)
    shares = (Vt / singular[:, None]) ** 2

    klein = theil = None
    if y is not None:
        r2 = fit(X, y, 0, weights=w).r2
        klein = 1 - 1 / vif > r2
        theil = r2 - sum(r2 - fit(np.delete(X, j, axis=1), y, 0, weights=w).r2 for j in range(p))

    return SimpleNamespace(
        vif=vif,
        tolerance=1 / vif,
        correlation=R,
        eigenvalues=eigenvalues,
        condition_number=np.sqrt(eigenvalues[0] / eigenvalues[-1]),
        determinant=np.linalg.det(R),
        sum_inverse_eigenvalues=(1 / eigenvalues).sum(),
        red=np.sqrt(((R**2).sum() - p) / (p * (p - 1))),
        farrar_glauber=SimpleNamespace(statistic=chi2, dof=dof, p_value=stats.chi2.sf(chi2, dof)),
        f_statistics=f_statistics,
        f_p_values=stats.f.sf(f_statistics, p - 1, n - p),
        condition_indices=singular[0] / singular,
        variance_proportions=shares / shares.sum(0),
        klein=klein,
        theil=theil,
    )
