"""Comparing estimators on held-out rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ridgekit._analysis.validation.estimators import make_estimators
from ridgekit._analysis.validation.scores import FEWEST_ROWS, MEASURES, evaluate
from ridgekit._analysis.validation.splits import Split, Splitter, in_blocks, subsamples
from ridgekit._analysis.validation.strata import Stratum, read_sample
from ridgekit._data.sparse import Sparse
from ridgekit._model.options import read_glm, read_options
from ridgekit._support.checks import whole_number
from ridgekit.tables._plain import PlainTable, returns_frame

_REPEATS = 200
_MODEST_ORDER = 2000  # past this, OLS would decompose a large dense matrix for each subsample


@returns_frame
def validate(
    X: Any,
    y: Any = None,
    rules: Any = None,
    *,
    groups: Any = None,
    train_size: int | float | None = None,
    cohorts: Any = None,
    train_cohort: object = None,
    cv: Any = None,
    cv_groups: Any = None,
    repeats: int | None = None,
    seed: int = 0,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    missing: str = "raise",
    literal: bool = False,
    threads: int | None = None,
) -> PlainTable:
    """Compare estimators on rows that they were not fitted to, separately in each group.

    Each estimator is fitted to `repeats` random subsamples of a group and predicts the group's other
    rows. With `cohorts` it is fitted to one cohort, or to subsamples of it, and predicts each other
    cohort. All estimators see the same subsamples, which depend only on the seed and the group itself.
    With `cv`, the folds of each group take the place of the subsamples.

    Args:
        X, y: As for `fit`, with one response.
        rules: A list, or a mapping from labels, of anything that `fit_batch` takes as k and of
            scikit-learn regressors. Regressors are cloned, get the predictors in their original units,
            and take `seed` for any `random_state` left at None. A function of (X, y) that returns the slopes
            gets those units too, centred. The default is "ols" and "auto", or "auto" alone for sparse data
            of over 2,000 rows and columns.
        groups: A column name, a list of column names, or a label for each row.
        train_size: Rows in a subsample, or their share as a float between 0 and 1. The default is half
            of the group; with `cohorts`, the whole training cohort, fitted once.
        cohorts: A column name, or a label for each row.
        train_cohort: The cohort to fit to. The default is the first in sorted order.
        cv: A number of contiguous folds, a scikit-learn splitter, or (train, test) pairs of row positions.
        cv_groups: Labels for the splitter, or their column's name. Without `cv`, each label is a fold.
        repeats: The number of subsamples, 200 by default.
        seed: Fixes the subsamples.
        scale, intercept, unpenalized, penalty, missing, literal, threads: As for `fit`. Regressors take
            no notice of the first four.
        family, offset, one_step: As for `fit`; "ols" is then the unpenalised fit. For the binomial family,
            scikit-learn classifiers get y as 0 and 1, and are scored by `predict_proba`, with probabilities
            of at least 2⁻⁵². Only rules can take an offset.

    Returns:
        A row per `group`, test `cohort` (if any) and `rule`, with the median `n_train`, `n_test` and `k`, and
        the means over subsamples of

        - `r_train`, `r_test`: the correlation of y with its prediction, 0 where the prediction is
          constant. Subsamples in which y is constant have none, and are left out of these means;
        - `shrinkage`: `r_train` less `r_test`;
        - `test_mse`: the mean squared error on the test rows;
        - `gap`: `test_mse` less that of the first rule on the same subsample.

        Huber's family has the mean absolute error, `test_mae`, in place of `test_mse`. Poisson's has only the
        test rows' mean `deviance`, and the binomial their `auc` and `log_loss`; test rows of one class have
        no `auc`, and are left out of its mean. `gap` then compares `test_mae`, `deviance` or `log_loss`.

        Each has a standard error (`r_test_se`, ...), which measures the noise of subsampling these rows
        and is NaN for a single fit. Subsamples on which a rule fails are left out of its means and
        counted in `undefined`. `status` is "ok", the cause of such a failure, or why a group is too small
        to validate. `attrs["dropped"]` counts the rows that `missing="drop"` left out.
    """
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty)
    glm = read_glm(family, offset, one_step)
    has_folds = cv is not None or cv_groups is not None
    for name, value in (("train_size", train_size), ("cohorts", cohorts), ("repeats", repeats)):
        if has_folds and value is not None:
            raise ValueError(f"folds decide which rows are fitted and which are tested, so leave out {name}")
    repeats = whole_number(_REPEATS if repeats is None else repeats, "repeats", 1)
    seed = whole_number(seed, "seed", 0)
    if not (train_size is None or (isinstance(train_size, float | np.floating) and 0 < train_size < 1)):
        train_size = whole_number(train_size, "train_size, unless a share between 0 and 1,", FEWEST_ROWS)
    if train_size is None and cohorts is None:
        train_size = 0.5

    sample = read_sample(X, y, groups, cohorts, cv_groups, missing, glm)
    if rules is None:
        is_large = isinstance(sample.x, Sparse) and min(sample.x.shape) > _MODEST_ORDER
        rules = ["auto"] if is_large else ["ols", "auto"]
    estimators = make_estimators(rules, seed, options.applied_to(sample.layout), sample.layout, glm)

    splitter = Splitter(cv, sample) if has_folds else None
    records: list[dict[str, Any]] = []
    shortages = []
    for stratum in sample.strata(train_cohort):
        plan = (
            _subsample(stratum, train_size, repeats, seed) if splitter is None else _fold(stratum, splitter)
        )
        shortages.append(plan.shortage)
        if plan.shortage:
            results = {label: {"undefined": 0, "status": plan.shortage} for label in estimators}
        else:
            results = evaluate(stratum, plan.splits, estimators, family)
        place = {
            "group": stratum.group,
            "cohort": stratum.cohort,
            "n_train": plan.n_train,
            "n_test": plan.n_test,
        }
        records += [{**place, "rule": label, **result} for label, result in results.items()]
    if all(shortages):
        raise ValueError(
            shortages[0] if groups is None else f"no group can be validated; for the first: {shortages[0]}"
        )

    keys = ["group", "rule"] if cohorts is None else ["group", "cohort", "rule"]
    measures = [name + suffix for name in (*MEASURES[family], "gap") for suffix in ("", "_se")]
    names = [*keys, "n_train", "n_test", "k", *measures, "undefined", "status"]
    columns = [[record.get(name, np.nan) for record in records] for name in names]
    table = PlainTable(names, columns, attrs={"dropped": sample.dropped})
    if groups is None and cohorts is None:
        return table
    # Labels may be dates or the like, which pandas knows how to show.
    return replace(table, columns=[column for _, column in table.to_frame().items()])


class _Plan(NamedTuple):
    """How a stratum is split, or why it cannot be."""

    n_train: int
    n_test: int
    splits: Iterable[Split]
    shortage: str | None


def _subsample(stratum: Stratum, train_size: int | float | None, repeats: int, seed: int) -> _Plan:
    n_train, n_test = _sizes(stratum, train_size)
    splits = subsamples(stratum, n_train, 1 if train_size is None else repeats, seed)
    return _Plan(n_train, n_test, splits, _shortage(stratum, n_train, n_test))


def _fold(stratum: Stratum, splitter: Splitter) -> _Plan:
    try:
        folds = splitter.folds(stratum)
    except ValueError as error:  # Such as fewer rows than folds: other groups may still work.
        return _Plan(0, 0, (), " ".join(str(error).split()))
    n_train, n_test = np.median([(len(train), len(test)) for train, test in folds], axis=0)
    return _Plan(round(n_train), round(n_test), in_blocks(stratum, folds), None)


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
    wanted = max(n_train, FEWEST_ROWS)
    if stratum.cohort is None and stratum.pool < wanted + FEWEST_ROWS:
        return f"too few rows ({stratum.pool}) to fit {wanted} and test {FEWEST_ROWS}"
    if stratum.pool < wanted:
        return f"too few rows in the training cohort ({stratum.pool}) to fit {wanted}"
    if n_train < FEWEST_ROWS:
        return f"too few rows to fit ({n_train}); {FEWEST_ROWS} are needed"
    if n_test < FEWEST_ROWS:
        return f"too few rows to test ({n_test}); {FEWEST_ROWS} are needed"
    return None
