"""Out-of-sample comparison of estimators, group by group: the method of admissions studies."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ridgekit._batch import fit_batch
from ridgekit._calls import model_options
from ridgekit._checks import whole_number
from ridgekit._choice import label_of, label_rules, to_choice
from ridgekit._strata import Stratum, read_sample

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]

# A correlation over two rows is always 1 or -1.
_FEWEST_ROWS = 3
# Subsamples are fitted in blocks of about this many numbers, so memory does not grow with `repeats`.
_BLOCK_NUMBERS = 1 << 21
_MEASURES = ("r_train", "r_test", "shrinkage", "test_mse", "gap")


@dataclass(frozen=True)
class _Trial:
    """One estimator's fits to a block of subsamples; a fit that failed has NaN predictions."""

    k: Floats  # (subsamples,)
    predictions: Floats  # (subsamples, rows of the stratum)
    failure: str | None  # why the first failed fit failed


# Takes a stratum and the training rows of each subsample.
_Estimator = Callable[[Stratum, NDArray[np.intp]], _Trial]


def validate(
    X: Any,
    y: Any = None,
    rules: Any = None,
    *,
    groups: Any = None,
    train_size: int | float | None = None,
    cohorts: Any = None,
    train_cohort: object = None,
    repeats: int = 200,
    seed: int = 0,
    scale: str = "sd",
    intercept: bool = True,
    missing: str = "raise",
    literal: bool = False,
    threads: int | None = None,
) -> pd.DataFrame:
    """Compare estimators on rows that they were not fitted to, separately in each group.

    Each estimator is fitted to `repeats` random subsamples of a group and predicts the group's other
    rows. With `cohorts` it is fitted to one cohort, or to subsamples of it, and predicts each other
    cohort. All estimators see the same subsamples, which depend only on the seed and the group itself.

    Args:
        X, y: As for `fit`, with one response.
        rules: A list, or a mapping from labels, of anything that `fit_batch` takes as k and of
            scikit-learn regressors. Regressors are cloned, get the predictors in their original units,
            and take `seed` for any `random_state` left at None. The default is "ols" and "auto".
        groups: A column name, a list of column names, or a label for each row.
        train_size: Rows in a subsample, or their share as a float between 0 and 1. The default is half
            of the group; with `cohorts`, the whole training cohort, fitted once.
        cohorts: A column name, or a label for each row.
        train_cohort: The cohort to fit to. The default is the first in sorted order.
        repeats: The number of subsamples.
        seed: Fixes the subsamples.
        scale, intercept, missing, literal, threads: As for `fit`.

    Returns:
        A row per `group`, test `cohort` (if any) and `rule`, with `n_train`, `n_test`, the median `k`, and
        the means over subsamples of

        - `r_train`, `r_test`: the correlation of y with its prediction, 0 where either is constant;
        - `shrinkage`: `r_train` less `r_test`;
        - `test_mse`: the mean squared error on the test rows;
        - `gap`: `test_mse` less that of the first rule on the same subsample.

        Each has a standard error (`r_test_se`, ...), which measures the noise of subsampling these rows
        and is NaN for a single fit. Subsamples on which a rule fails are left out of its means and
        counted in `undefined`. `status` is "ok", the cause of such a failure, or why a group is too small
        to validate. `attrs["dropped"]` counts the rows that `missing="drop"` left out.
    """
    import pandas as pd

    repeats, seed = whole_number(repeats, "repeats", 1), whole_number(seed, "seed", 0)
    if not (train_size is None or (isinstance(train_size, float | np.floating) and 0 < train_size < 1)):
        train_size = whole_number(train_size, "train_size, unless a share between 0 and 1,", _FEWEST_ROWS)
    if train_size is None and cohorts is None:
        train_size = 0.5

    sample = read_sample(X, y, groups, cohorts, missing)
    scale, intercept = model_options(scale, intercept, sample.layout)
    options = {"scale": scale, "intercept": intercept, "literal": literal, "threads": threads}
    estimators = _estimators(rules, seed, options)

    records: list[dict[str, Any]] = []
    shortages = []
    for stratum in sample.strata(train_cohort):
        n_train, n_test = _sizes(stratum, train_size)
        shortages.append(shortage := _shortage(stratum, n_train, n_test))
        if shortage:
            results = {label: {"undefined": 0, "status": shortage} for label in estimators}
        else:
            subsamples = _subsamples(stratum, n_train, 1 if train_size is None else repeats, seed)
            results = _evaluate(stratum, subsamples, estimators)
        place = {"group": stratum.group, "cohort": stratum.cohort, "n_train": n_train, "n_test": n_test}
        records += [{**place, "rule": label, **result} for label, result in results.items()]
    if all(shortages):
        raise ValueError(
            shortages[0] if groups is None else f"no group can be validated; one has {shortages[0]}"
        )

    keys = ["group", "rule"] if cohorts is None else ["group", "cohort", "rule"]
    measures = [name + suffix for name in _MEASURES for suffix in ("", "_se")]
    table = pd.DataFrame(records, columns=[*keys, "n_train", "n_test", "k", *measures, "undefined", "status"])
    table.attrs["dropped"] = sample.dropped
    return table


def _estimators(rules: Any, seed: int, options: Mapping[str, Any]) -> dict[str, _Estimator]:
    if rules is None:
        rules = ["ols", "auto"]
    elif _is_regressor(rules):  # An ensemble would pass for a list.
        rules = [rules]
    estimators: dict[str, _Estimator] = {}
    for label, rule in label_rules(rules, _label).items():
        if _is_regressor(rule):
            estimators[label] = partial(_try_regressor, _seeded(rule, seed))
        else:
            to_choice(rule)  # A misspelt rule fails now, not after a slow regressor has run.
            estimators[label] = partial(_try_ridge, rule, options)
    return estimators


def _is_regressor(rule: object) -> bool:
    if isinstance(rule, type):
        raise ValueError(f"{rule.__name__} is a class; pass an instance, such as {rule.__name__}()")
    return hasattr(rule, "get_params") and hasattr(rule, "predict")


def _label(rule: Any) -> str:
    return " ".join(repr(rule).split()) if _is_regressor(rule) else label_of(rule)


def _seeded(regressor: Any, seed: int) -> Any:
    from sklearn.base import clone

    copy = clone(regressor)
    unset = [name for name, value in copy.get_params().items() if value is None]
    states = [name for name in unset if name.split("__")[-1] == "random_state"]
    return copy.set_params(**dict.fromkeys(states, seed % 2**32))  # scikit-learn's seeds have 32 bits


def _try_ridge(k: Any, options: Mapping[str, Any], stratum: Stratum, train: NDArray[np.intp]) -> _Trial:
    fits = fit_batch(stratum.x[train], stratum.y[train], k, **options)
    predictions = fits.coef @ stratum.x.T + fits.intercept[:, np.newaxis]
    return _Trial(fits.k, predictions, next(map(str, fits.status[fits.status != "ok"]), None))


def _try_regressor(regressor: Any, stratum: Stratum, train: NDArray[np.intp]) -> _Trial:
    from sklearn.base import clone

    predictions = np.full((len(train), len(stratum.y)), np.nan)
    failure = None
    for prediction, rows in zip(predictions, train, strict=True):
        try:
            fitted = clone(regressor).fit(stratum.x[rows], stratum.y[rows])
            prediction[:] = np.ravel(np.asarray_chkfinite(fitted.predict(stratum.x)))
        except ValueError as error:  # Such as fewer rows than folds: other groups may still work.
            failure = failure or " ".join(str(error).split())
    return _Trial(np.full(len(train), np.nan), predictions, failure)


def _sizes(stratum: Stratum, train_size: int | float | None) -> tuple[int, int]:
    """The numbers of training and test rows."""
    if train_size is None:
        n_train = stratum.pool
    else:
        n_train = round(train_size * stratum.pool) if train_size < 1 else int(train_size)
    unavailable = n_train if stratum.cohort is None else stratum.pool
    return n_train, max(len(stratum.y) - unavailable, 0)


def _shortage(stratum: Stratum, n_train: int, n_test: int) -> str | None:
    """Why the stratum is too small, if it is."""
    wanted = max(n_train, _FEWEST_ROWS)
    if stratum.cohort is None and stratum.pool < wanted + _FEWEST_ROWS:
        return f"too few rows ({stratum.pool}) to fit {wanted} and test {_FEWEST_ROWS}"
    if stratum.pool < wanted:
        return f"too few rows in the training cohort ({stratum.pool}) to fit {wanted}"
    if n_train < _FEWEST_ROWS:
        return f"too few rows to fit ({n_train}); {_FEWEST_ROWS} are needed"
    if n_test < _FEWEST_ROWS:
        return f"too few rows to test ({n_test}); {_FEWEST_ROWS} are needed"
    return None


def _subsamples(
    stratum: Stratum, n_train: int, repeats: int, seed: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Blocks of training and test rows, with a subsample in each row of a block."""
    generator = np.random.default_rng([seed, zlib.crc32(str(stratum.group).encode())])
    rows, columns = stratum.x.shape
    block = max(1, _BLOCK_NUMBERS // (rows + n_train * columns))
    for start in range(0, repeats, block):
        count = min(block, repeats - start)
        order = generator.permuted(np.tile(np.arange(stratum.pool), (count, 1)), axis=1)
        if stratum.cohort is None:
            test = order[:, n_train:]
        else:
            test = np.tile(np.arange(stratum.pool, rows), (count, 1))
        # The data's own order is kept, for regressors that cut their folds along it.
        yield np.sort(order[:, :n_train], axis=1), test


def _evaluate(
    stratum: Stratum,
    subsamples: Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]],
    estimators: Mapping[str, _Estimator],
) -> dict[str, dict[str, Any]]:
    """Each estimator's entries in the result table."""
    blocks: dict[str, list[Floats]] = {label: [] for label in estimators}
    failures: dict[str, str] = {}
    for train, test in subsamples:
        for label, estimator in estimators.items():
            trial = estimator(stratum, train)
            fitted = np.take_along_axis(trial.predictions, train, axis=1)
            predicted = np.take_along_axis(trial.predictions, test, axis=1)
            observed = stratum.y[test]
            r_train, r_test = _correlation(fitted, stratum.y[train]), _correlation(predicted, observed)
            test_mse = np.mean((predicted - observed) ** 2, axis=1)
            blocks[label].append(np.stack([trial.k, r_train, r_test, test_mse]))
            if trial.failure:
                failures.setdefault(label, trial.failure)

    scores = {label: np.hstack(parts) for label, parts in blocks.items()}
    first_mse = next(iter(scores.values()))[-1]
    return {label: _average(scores[label], first_mse, failures.get(label)) for label in scores}


def _correlation(first: Floats, second: Floats) -> Floats:
    """Pearson's r along each row; 0 where a row is constant, as predictions are at infinite k."""
    first, second = first - first.mean(axis=1, keepdims=True), second - second.mean(axis=1, keepdims=True)
    varies = (np.ptp(first, axis=1) != 0) & (np.ptp(second, axis=1) != 0)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    result: Floats = np.divide(np.vecdot(first, second), lengths, out=np.zeros(len(first)), where=varies)
    return result


def _average(scores: Floats, first_mse: Floats, failure: str | None) -> dict[str, Any]:
    """Means and standard errors over the subsamples on which the estimator worked."""
    worked = ~np.isnan(scores[-1])
    k, r_train, r_test, test_mse = scores[:, worked]
    gap = test_mse - first_mse[worked]
    result: dict[str, Any] = {"undefined": int(np.sum(~worked)), "status": failure or "ok"}
    if worked.any():
        result["k"] = np.median(k)
    samples = (r_train, r_test, r_train - r_test, test_mse, gap[~np.isnan(gap)])
    for name, values in zip(_MEASURES, samples, strict=True):
        if len(values) > 0:
            result[name] = values.mean()
        if len(values) > 1:
            result[f"{name}_se"] = values.std(ddof=1) / np.sqrt(len(values))
    return result
