"""How well each criterion and rule predicts: `python benchmarks/prediction.py` prints a Markdown table.

A setting is a real data set with a training size, or a simulated design. In each, every way of choosing k
is fitted to the same training samples, and its mean loss is divided by that of the best fixed k, chosen with
hindsight. On real data the loss is the test rows' squared error. On simulated data it is the exact expected
squared error on new rows, less the noise that no model can predict, so differences look larger there.
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import ridgekit as rk

SAMPLES = 100
FIXED_KS = [0.0, *np.logspace(-4, 4, 33), np.inf]
CRITERIA = ["auto", "aicc", "reml", "gcv", "loo", "cv", "min_mse"]

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "data" / "reference"
# file: (response, columns that are labels)
DATA_SETS = {
    "acetylene": ("yield", []),
    "french_economy": ("import", ["year"]),
    "gasoline_nir": ("octane", []),
    "gorman_toman": ("logy", []),
    "pollution": ("mort", []),
    "prostate": ("lpsa", ["train"]),
}


@dataclass
class Setting:
    """Training samples, X (samples, n, p) and y (samples, n), and each one's loss(coef, intercept)."""

    trial: str
    name: str
    X: np.ndarray
    y: np.ndarray
    loss: Callable[[np.ndarray, np.ndarray], np.ndarray]


def real_tables(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for name in ("hald", "longley"):
        bundled = rk.datasets.load(name)
        yield name, np.asarray(bundled.X, dtype=float), np.asarray(bundled.y, dtype=float)
    if not folder.is_dir():
        print(f"Only the bundled data sets are used: {folder} is absent.\n")
        return
    for name, (response, labels) in DATA_SETS.items():
        frame = pd.read_csv(folder / f"{name}.csv").drop(columns=labels).astype(float)
        yield name, frame.drop(columns=response).to_numpy(), frame[response].to_numpy()


def real_setting(name: str, X: np.ndarray, y: np.ndarray, n: int) -> Setting:
    order = np.random.default_rng(n).permuted(np.tile(np.arange(len(y)), (SAMPLES, 1)), axis=1)
    train, test = order[:, :n], order[:, n:]

    def loss(coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        errors = y - coef @ X.T - intercept[:, None]
        return np.mean(np.take_along_axis(errors, test, axis=1) ** 2, axis=1)

    trial = "real" if n >= X.shape[1] + 3 else "real, few rows"
    return Setting(trial, f"{name}, {n} rows of {X.shape[1]} columns", X[train], y[train], loss)


def simulated_setting(trial: str, n: int, p: int, rho: float, r2: float, direction: str) -> Setting:
    """AR(1) predictors and unit noise; β is random, or the first or last principal direction."""
    random = np.random.default_rng([n, p])
    covariance = rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    vectors = np.linalg.eigh(covariance).eigenvectors
    vectors *= np.sign(vectors[0])
    beta = {"random": random.standard_normal(p), "top": vectors[:, -1], "bottom": vectors[:, 0]}[direction]
    beta = beta * np.sqrt(r2 / (1 - r2) / (beta @ covariance @ beta))
    X = random.standard_normal((SAMPLES, n, p)) @ np.linalg.cholesky(covariance).T
    y = X @ beta + random.standard_normal((SAMPLES, n))

    def loss(coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        return np.sum((coef - beta) @ covariance * (coef - beta), axis=1) + intercept**2

    return Setting(trial, f"n {n}, p {p}, ρ {rho}, R² {r2}, β {direction}", X, y, loss)


def settings(folder: Path) -> Iterator[Setting]:
    for name, X, y in real_tables(folder):
        for share in (0.2, 0.35, 0.5, 0.7):
            if (n := round(share * len(y))) >= 5:
                yield real_setting(name, X, y, n)
    for trial, shapes, fits in (
        ("simulated", [(20, 4), (20, 10), (50, 4), (50, 10), (200, 10)], (0.2, 0.6, 0.95)),
        ("p near n", [(6, 3), (10, 7), (20, 17)], (0.5, 0.9, 0.9999)),
        ("p above n", [(10, 15), (20, 50)], (0.5, 0.9, 0.9999)),
    ):
        for shape, *design in itertools.product(shapes, (0.5, 0.95), fits, ("top", "random", "bottom")):
            yield simulated_setting(trial, *shape, *design)


def losses(setting: Setting, k: float | str) -> np.ndarray:
    """The loss of each sample; NaN where k is undefined."""
    if k != "cv":
        fits = rk.fit_batch(setting.X, setting.y, k)
        return setting.loss(fits.coef, fits.intercept)
    each = [rk.fit(X, y, k) for X, y in zip(setting.X, setting.y, strict=True)]
    return setting.loss(np.array([fit.coef for fit in each]), np.array([fit.intercept for fit in each]))


def ratios(setting: Setting, choices: list[str]) -> pd.Series:
    """Each choice's mean loss over the best fixed k's."""
    # The few samples whose columns happen to be dependent would leave every formula undefined.
    usable = np.isfinite(losses(setting, "hkb"))
    if usable.mean() < 0.5:
        usable[:] = True
    best = min(losses(setting, k)[usable].mean() for k in FIXED_KS)
    return pd.Series({choice: losses(setting, choice)[usable].mean() / best for choice in choices})


def summary(ratios: pd.Series) -> str:
    if ratios.isna().any():
        return "undefined"
    return f"{figure(np.exp(np.log(ratios).mean()))} ({figure(ratios.max())})"


def figure(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:,.0f}" if value < 1e5 else f"{value:.0e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=REFERENCE, help="the folder of reference data sets")
    folder = parser.parse_args().reference

    rules = [name for name, rule in rk.rules.items() if rule.kind in ("formula", "iterative", "family")]
    results = pd.DataFrame(
        {(each.trial, each.name): ratios(each, CRITERIA + rules) for each in settings(folder)}
    )
    trials = {trial: results[trial] for trial in results.columns.unique(level=0)}
    rules.sort(key=lambda name: np.log(trials["simulated"].loc[name].fillna(np.inf)).mean())

    print("Loss over the best fixed k's: geometric mean over the settings (worst setting).\n")
    print("| k |", " | ".join(f"{trial} ({table.shape[1]})" for trial, table in trials.items()), "|")
    print("|---" * (len(trials) + 1) + "|")
    for choice in CRITERIA + rules:
        print(f"| `{choice}` |", " | ".join(summary(table.loc[choice]) for table in trials.values()), "|")

    print("\nWhere `auto` does worst:\n")
    print("| trial | setting |", " | ".join(f"`{name}`" for name in CRITERIA[:5]), "|")
    print("|---" * 7 + "|")
    for trial, table in trials.items():
        for name in table.loc["auto"].nlargest(2).index:
            print(f"| {trial} | {name} |", " | ".join(map(figure, table[name][CRITERIA[:5]])), "|")


if __name__ == "__main__":
    main()
