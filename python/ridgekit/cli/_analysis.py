"""ridgekit compare, path, diagnose, validate and report."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import numpy as np

import ridgekit as rk
from ridgekit._support.wording import labels_by_remark
from ridgekit.cli._data import (
    choose_columns,
    family_keywords,
    find_columns,
    keywords,
    open_data,
    read_problem,
)
from ridgekit.cli._output import Output
from ridgekit.cli._penalties import penalty_keywords
from ridgekit.cli._values import number_or_text, read_rules, split_list
from ridgekit.files import find_column
from ridgekit.tables import render
from ridgekit.tables._plain import PlainTable, plain_result

_SHARED = ("scale", "intercept", "literal", "missing", "threads")
_BLOCK_COLUMNS = 8  # of coefficients, which is what a terminal holds


def compare(options: Namespace, output: Output) -> None:
    """Print a row per rule. A terminal gets the coefficients apart, in blocks that fit it."""
    rules = read_rules(options.rules)
    X, y, columns = read_problem(options, output)
    given = keywords(options, *_SHARED, "standardized", "level") | penalty_keywords(options, columns)
    comparison = plain_result(
        rk.compare, X, y, rules, weights=columns.weights, **given, **family_keywords(options, columns)
    )

    for reason, labels in labels_by_remark(comparison.attrs["undefined"]).items():
        output.notices.append(f"undefined: {labels}: {reason}")
    output.dropped(comparison.attrs["dropped"])
    ((_, names),) = comparison.index
    inferred = [name for name in names if name in rk.rules and rk.rules[name].provenance == "reconstructed"]
    if inferred:
        output.notices.append(f"reconstructed from prose, so perhaps not as published: {', '.join(inferred)}")
    if output.format != "table":
        output.table(comparison)
        return
    output.text(_with_coefficients_apart(comparison))


def path(options: Namespace, output: Output) -> None:
    """Print a row per k. A terminal gets the coefficients and the VIFs apart, in blocks that fit it."""
    if options.literal:
        raise ValueError("--literal is for rule formulas, and a path has none")
    ks = None if options.ks is None else list(map(_read_k, split_list(options.ks)))
    X, y, columns = read_problem(options, output)
    given = keywords(options, "scale", "intercept", "missing", "threads") | penalty_keywords(options, columns)
    table = plain_result(
        rk.path, X, y, ks, weights=columns.weights, **given, **family_keywords(options, columns)
    )
    output.dropped(table.attrs["dropped"])
    if output.format != "table":
        output.table(table, index=False)
        return
    table = table.indexed_by("k")
    vifs = table.where(lambda name: name.startswith("vif_")).renamed(lambda name: name.removeprefix("vif_"))
    output.text(
        _with_coefficients_apart(table.where(lambda name: not name.startswith("vif_")))
        + _in_blocks("Variance inflation factors", vifs)
    )


def _read_k(word: str) -> float:
    if isinstance(k := number_or_text(word), str):
        raise ValueError(f"--ks takes numbers, not {word!r}; ridgekit compare takes rules")
    return k


def _with_coefficients_apart(table: PlainTable) -> str:
    split = table.names.index("intercept")
    coefficients = table.take(range(split, len(table.names))).renamed(lambda name: name.removeprefix("coef_"))
    return render(table.take(range(split)), "table") + _in_blocks("Coefficients", coefficients)


def _in_blocks(title: str, table: PlainTable) -> str:
    places = range(len(table.names))
    blocks = [
        render(table.take(places[at : at + _BLOCK_COLUMNS]), "table") for at in places[::_BLOCK_COLUMNS]
    ]
    return f"\n{title}\n" + "\n".join(blocks) if blocks else ""


def diagnose(options: Namespace, output: Output) -> None:
    """Print the verdict and every diagnostic, or in the other formats a row per column."""
    X, y, columns = read_problem(options, output, need_y=False)
    diagnosis = rk.diagnose(X, y, weights=columns.weights, **keywords(options, "missing", "threads"))
    output.dropped(diagnosis.dropped)
    if output.format == "table":
        output.text(f"{diagnosis}\n")
        return
    overall = {
        "condition_number": diagnosis.condition_number,
        "farrar_glauber": diagnosis.farrar_glauber.statistic,
    }
    frame = diagnosis.to_frame().assign(**overall)
    if len(terms := diagnosis.generalized_vif) < len(frame):
        own = terms.iloc[diagnosis._term_of_column()]
        frame = frame.assign(term=own.index, term_vif=own["vif"].to_numpy())
    output.table(frame)
    output.notices += diagnosis.verdict.splitlines()


def validate(options: Namespace, output: Output) -> None:
    """Print a row per group and rule. A terminal gets the standard errors apart, to fit its width."""
    rules = read_rules(options.rules)
    (table,) = open_data(options, output)
    groups = find_columns(table, options.by)
    cohorts = None if options.cohorts is None else find_column(table.names, options.cohorts)
    left_out = find_columns(table, options.leave_out)
    if left_out and options.folds is not None:
        raise ValueError("--folds and --leave-out cannot be used together")
    columns = choose_columns(table, options, output, [*groups, *([cohorts] if cohorts else []), *left_out])
    given = keywords(options, *_SHARED, "train_size", "train_cohort", "repeats", "seed")
    given |= penalty_keywords(options, columns) | {"cv": options.folds, "cv_groups": left_out or None}
    given |= family_keywords(options, columns)
    X, y = columns.arguments(table, output, as_pandas=False)
    results = plain_result(rk.validate, X, y, rules, groups=groups or None, cohorts=cohorts, **given)
    output.dropped(results.attrs["dropped"])
    if output.format != "table":
        output.table(results, index=False)
        return
    if set(results["status"]) == {"ok"}:
        results = results.where(lambda name: name not in ("undefined", "status"))
    results = results.indexed_by(*results.names[: results.names.index("rule") + 1])
    errors = results.where(lambda name: name.endswith("_se"))
    text = render(results.where(lambda name: name not in errors.names), "table")
    if not np.isnan(errors.columns).all():
        errors = errors.renamed(lambda name: name.removesuffix("_se"))
        splits = "subsamples" if options.folds is None and not left_out else "folds"
        text += f"\nStandard errors over the {splits}\n" + render(errors, "table")
    output.text(text)


def report(options: Namespace, output: Output) -> None:
    """Write the page."""
    from ridgekit.report._assembly import assemble

    rules = read_rules(options.rules)
    (table,) = open_data(options, output)
    cluster = None if options.cluster is None else find_column(table.names, options.cluster)
    columns = choose_columns(table, options, output, [] if cluster is None else [cluster])
    given = keywords(options, *_SHARED, "cov", "solver") | penalty_keywords(options, columns)
    given |= {"weights": columns.weights, "cluster": cluster} | family_keywords(options, columns)
    title = options.title or f"Ridge regression on {Path(options.data).name}"
    labels = dict(map(_read_label, options.label or ()))
    page, dropped = assemble(
        *columns.arguments(table, output), options.k, rules, title, labels, options.level, given
    )
    output.text(page)
    output.dropped(dropped)
    output.notices.append(f"wrote {options.output}")


def _read_label(word: str) -> tuple[str, str]:
    name, _, label = (part.strip() for part in word.partition("="))
    if not (name and label):
        raise ValueError(f"--label takes NAME=TEXT, such as 'inc=Household income', not {word!r}")
    return name, label
