"""ridgekit simulate, and ridgekit rules."""

from __future__ import annotations

import dataclasses
import re
import textwrap
from argparse import Namespace
from pathlib import Path
from typing import Any

import ridgekit as rk
from ridgekit import study
from ridgekit._rules.catalogue import PROVENANCES
from ridgekit.cli._data import choose_columns, keywords, open_data
from ridgekit.cli._output import Output
from ridgekit.cli._parser.shared import FORMATS
from ridgekit.cli._values import number_or_text, split_label, split_list


def simulate(options: Namespace, output: Output) -> None:
    """Run a study, from a file, a preset or the options alone, and print its tables."""
    if options.folder is not None and options.folder.lower().endswith(tuple(FORMATS.values())):
        raise ValueError(f"-o names a folder here; for one file use --format and > {options.folder}")
    start = None
    if options.study is not None:
        start = study.load(options.study)
    elif options.preset is not None:
        start = study.preset(options.preset)
    elif options.data is None and not (options.n and options.p and options.rho):
        raise ValueError("give --n, --p and --rho; or a study file; or --preset luqman2025; or --data")
    changes = _settings(options) | _own_predictors(options, output)
    for table in changes.keys() & {"formulas", "competitors", "labels", "applications"}:
        changes[table] = {**getattr(start, table, {}), **changes[table]}
    chosen = study.Study(**changes) if start is None else dataclasses.replace(start, **changes)

    is_exact = output.format in ("csv", "json")
    if is_exact and chosen.applications and options.folder is None:
        raise ValueError(f"{output.format} holds the simulation alone; add -o FOLDER for the applications")
    applications = study.apply(chosen)
    results = study.run(
        chosen, options.folder, applications=applications, **keywords(options, "figures", "threads", "jobs")
    )
    style = "text" if output.format == "table" else output.format
    if is_exact:
        output.table(results, index=False)
    elif style != "latex" and not applications and (options.measures or results["rule"].is_unique):
        # A row for each rule shows several measures at a glance, and serves a single scenario better.
        constant = [
            name for name in ("design", "beta", "errors") if name in results and results[name].nunique() == 1
        ]
        output.table(results.drop(columns=constant).replace({"rule": dict(chosen.labels)}), index=False)
    else:
        output.text(study.format_tables(results, style, labels=chosen.labels, applications=applications))
    output.notices += [notice for each in applications.values() for notice in each.notices]
    output.notices += results.attrs.get("notices", [])
    if chosen.note:
        output.notices.append(chosen.note)
    if options.folder is not None:
        output.notices.append(f"the results are in {options.folder}")


def _settings(options: Namespace) -> dict[str, Any]:
    """The fields of a study that the options set. The study checks their values."""
    settings = keywords(
        options,
        "replications",
        "seed",
        "scale",
        "literal",
        "redraw",
        "level",
        "leverage_distance",
        "family",
        "one_step",
    )
    for axis, words in keywords(
        options, "n", "p", "rho", "sigma2", "intercept", "design", "beta", "errors", "leverage", "measures"
    ).items():
        settings[axis] = [number_or_text(item) for item in split_list(words)]
    if "beta" in settings:
        is_vector = not any(isinstance(item, str) for item in settings["beta"])
        if is_vector:
            settings |= {"beta": "given", "betas": {"given": settings["beta"]}}
    if options.rules is not None:
        labelled = [split_label(item) for item in split_list(options.rules)]
        settings["rules"] = [label or number_or_text(rule) for label, rule in labelled]
        settings["formulas"] = {label: rule for label, rule in labelled if label}
    if options.competitors is not None:
        named = map(split_label, split_list(options.competitors))
        settings["competitors"] = {label or text: text for label, text in named}
    if options.label is not None:
        settings["labels"] = dict(map(_read_label, options.label))
    if options.application is not None:
        settings["applications"] = dict(map(_read_application, options.application))
        if len(settings["applications"]) < len(options.application):
            raise ValueError("--application names the same data twice; a study file can name them apart")
    return settings


def _read_label(item: str) -> tuple[str, str]:
    rule, equals, label = item.partition("=")
    if not equals:
        raise ValueError(f"--label takes RULE=TEXT, not {item!r}")
    return rule.strip(), label.strip()


def _read_application(words: list[str]) -> tuple[str, dict[str, Any]]:
    """DATA [RESPONSE [PREDICTOR ...]] as a study's application, named after the data."""
    data, *columns = words
    keys = {"response": columns[0], "predictors": columns[1:]} if columns else {}
    return re.sub(r"[^A-Za-z0-9_-]", "_", Path(data).stem), {"data": data, **keys}


def _own_predictors(options: Namespace, output: Output) -> dict[str, Any]:
    if options.data is None:
        if options.response or options.predictors or options.drop:
            raise ValueError("-y, -x and --drop choose among the columns of --data")
        return {}
    if given := keywords(options, "n", "p", "rho", "design"):
        raise ValueError(f"--data is the design, so leave out --{next(iter(given))}")
    (table,) = open_data(options, output)
    columns = choose_columns(table, options, output, need_y=False)
    X = columns.arguments(table, output)[0][columns.predictors]
    if (gaps := X.isna().any()).any():
        name = gaps.idxmax()
        raise ValueError(f"column {name!r} has a missing value in row {X[name].isna().idxmax()}")
    return {"n": (), "p": (), "rho": (), "design": "data", "predictors": {"data": X.to_numpy(float)}}


def rules(options: Namespace, output: Output) -> None:
    """List the registry, or describe the rules named."""
    try:
        chosen = [rk.rules[name] for name in split_list(options.names)]
    except KeyError as error:
        raise ValueError(str(error)) from None
    catalogue = rk.rules.to_frame()
    if output.format != "table":
        output.table(catalogue.loc[[rule.name for rule in chosen]] if chosen else catalogue)
    elif chosen:
        output.text("\n".join(map(_describe, chosen)))
    else:
        output.table(catalogue[["kind", "provenance", "formula"]])
        output.notices.append("`ridgekit rules NAME` gives a rule's source, home scale and caveats")


def _describe(rule: rk.Rule) -> str:
    facts = {
        "formula": rule.formula,
        "home scale": rule.home,
        "source": rule.citation,
        "provenance": PROVENANCES[rule.provenance],
        "note": rule.note,
    }
    lines = (
        textwrap.fill(text, 100, initial_indent=f"  {label:12}", subsequent_indent=" " * 14)
        for label, text in facts.items()
        if text
    )
    return "\n".join([f"{rule.name} ({rule.kind})", *lines, ""])
