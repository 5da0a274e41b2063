"""Opening DATA, and choosing its columns as the options say."""

from __future__ import annotations

import os
import re
import shlex
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from ridgekit import datasets, files
from ridgekit._data.arrays import Array
from ridgekit._data.errors import listing
from ridgekit._data.frames import ArrayFrame
from ridgekit._support.lazy import lazy
from ridgekit.cli._output import Output
from ridgekit.cli._values import split_list
from ridgekit.files._options import unused_options
from ridgekit.files._table import row_numbers

if TYPE_CHECKING:
    import pandas as pd

    from ridgekit._data.formula import Formula
    from ridgekit.files import Table

MODEL = ("scale", "intercept", "literal")
"""The options of the model that the library takes as they are."""


class _Bundled(files.Table):
    """A data set that comes with the package. It becomes a pandas frame only for a command that needs one."""

    def __init__(self, columns: dict[str, Array]) -> None:
        super().__init__(cast(Any, None))
        del self.frame  # which uncovers the lazy one
        self.columns = columns

    @lazy
    def frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.columns)
        return frame.set_axis(row_numbers(len(frame)))

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def select(self, names: list[str]) -> ArrayFrame:
        rows = len(self.columns[self.names[0]])
        return ArrayFrame({name: self.columns[name] for name in names}, range(1, rows + 1))


def open_data(options: Namespace, output: Output, *, chunks: bool = False) -> Iterator[Table]:
    """DATA as one table, or in chunks. A file goes before a data set of the same name."""
    name = options.data
    reading = cast(files.ReadOptions, {key: vars(options)[key] for key in files.ReadOptions.__annotations__})
    if dataset_named(name):
        output.notices += unused_options(reading, "a data set")
        if (columns := datasets.bundled_columns(name)) is not None:
            yield _Bundled(columns)
        else:
            frame = datasets.load(name).frame
            yield files.Table(frame.set_axis(row_numbers(len(frame))))
        return
    if not os.path.exists(name):
        raise ValueError(f"{name} is neither a file nor a data set ({', '.join(datasets.names())})")
    # Row labels stay for now, since the options may name them.
    tables: Iterable[Table] = (
        files.read_chunks(name, keep_row_labels=True, **reading)
        if chunks
        else [files.read_table(name, keep_row_labels=True, **reading)]
    )
    for table in tables:
        output.notices += table.notices
        # The options say which columns are labels, and those are asked for as such; the others are numbers.
        for column in table.ambiguous:
            table.frame[column] = table.as_numbers(column)
            del table.text[column]
        yield table


def dataset_named(name: str) -> bool:
    """Whether DATA means a built-in data set."""
    return name in datasets.names() and not os.path.isfile(name)


def find_columns(table: Table, words: Iterable[str] | None) -> list[str]:
    """The columns that a list names. A name with a comma in it is taken whole."""
    names = dict.fromkeys(table.names)
    wanted = (item for word in words or () for item in ([word] if word in names else split_list([word])))
    return [files.find_column(names, item) for item in wanted]


def require_numbers(table: Table, names: Iterable[str], advice: str = "") -> None:
    """Refuse the columns that hold text. `advice` is for those that seem meant to, and may use {names}."""
    text = [name for name in names if name in table.text]
    for name in text:
        if name in table.spoilt:
            raise ValueError(f"column {name!r} has {table.text[name]}, which is not a number")
    if text:
        advice = advice.format(names=shlex.join(text))
        kind = "categories" if table.frame[text[0]].dtype == "category" else "text"
        raise ValueError(f"column {text[0]!r} holds {kind}, such as {table.text[text[0]]}{advice}")


def with_columns(frame: pd.DataFrame, columns: Iterable[pd.Series[Any]]) -> pd.DataFrame:
    """The frame with these in place of its columns of the same names."""
    frame = frame.copy(deep=False)
    for column in columns:
        frame[column.name] = column
    return frame


@dataclass(frozen=True)
class Columns:
    """What each column is for."""

    response: str | None
    predictors: list[str]  # under a formula, all that it may use
    weights: str | None
    labels: list[str]
    formula: str | None
    categories: list[str]  # the predictors that the formula reads only as labels
    row_labels: list[str]  # left out, because in the first chunk they only label the rows
    time: Sequence[str] = ()
    offset: str | None = None
    has_classes: bool = False  # whether the response may be text

    def arguments(self, table: Table, output: Output, *, as_pandas: bool = True) -> tuple[Any, Any]:
        """The X and y for the library, in which the weights, offset and labels are columns.

        The frame is one of pandas, unless the caller does not need that and the data are plain numbers.
        """
        for name in self.row_labels:
            if name not in table.row_labels:
                raise ValueError(
                    f"column {name!r} counts the rows only at first; "
                    "leave it out with --drop, or choose it with -x"
                )
        special = [name for name in (self.response, self.weights, self.offset) if name is not None]
        if self.response is not None:
            _check_response(table, self.response, self.has_classes)
        require_numbers(table, [name for name in special if name != self.response])
        labels = [_read_labels(table, name, output) for name in (*self.labels, *self.categories)]
        names = [*self.predictors, *special, *self.labels, *self.time]
        if isinstance(table, _Bundled) and not (as_pandas or labels or self.formula):
            return table.select(names), self.response
        frame = with_columns(table.frame[names], labels)
        if self.formula is not None:
            return self.formula, frame
        advice = "; leave text out with --drop {names}, choose columns with -x, or use C(...) in --formula"
        require_numbers(table, self.predictors, advice)
        return frame, self.response


def _check_response(table: Table, name: str, has_classes: bool) -> None:
    if name in table.text and (name in table.spoilt or not has_classes):
        is_binary = table.frame[name].nunique() == 2
        require_numbers(table, [name], "; for two classes, fit with --family binomial" if is_binary else "")


def _read_labels(table: Table, name: str, output: Output) -> pd.Series[Any]:
    labels = table.as_labels(name)
    if labels.dtype != table.frame[name].dtype and labels.nunique() > table.frame[name].nunique():
        output.notices.append(f"column {name!r} writes a number in two ways, which count as two labels")
    return labels


def choose_columns(
    table: Table,
    options: Namespace,
    output: Output,
    labels: Sequence[str] = (),
    *,
    need_y: bool = True,
    time: Sequence[str] = (),
) -> Columns:
    """Apply -y, -x, --drop, --weights, --offset and --formula. `labels` are the columns of groups."""
    names = table.names
    formula, wanted, weights, offset = map(vars(options).get, ("formula", "response", "weights", "offset"))
    has_classes = vars(options).get("family") == "binomial"
    if formula is not None and (wanted or options.predictors):
        raise ValueError("--formula names the response and the predictors, so leave out -y and -x")
    if formula is None and wanted is None:
        if dataset_named(options.data):
            wanted = datasets.response_of(options.data)
        elif need_y:
            raise ValueError(f"name the response with -y; the columns are {listing(names)}")
    response, weights, offset = (
        None if name is None else files.find_column(names, name) for name in (wanted, weights, offset)
    )
    taken = [name for name in (response, weights, offset, *labels, *time) if name is not None]
    chosen, dropped = find_columns(table, options.predictors), set(find_columns(table, options.drop))

    seen = set()
    for name in [*taken, *chosen]:
        if name in seen:
            raise ValueError(f"column {name!r} is named twice, and can serve only one purpose")
        seen.add(name)
    predictors = [name for name in chosen or names if name not in taken and name not in dropped]
    row_labels = [
        name
        for name in predictors
        if name in table.row_labels and not chosen and not _mentions(formula, name)
    ]
    output.notices += (f"left out column {name!r}, which {table.row_labels[name]}" for name in row_labels)
    predictors = [name for name in predictors if name not in row_labels]
    used, categories = predictors, list[str]()
    if formula is not None:
        parsed = _read_formula(table, formula, predictors, has_classes, output)
        used, categories = parsed.columns(), [name for name in parsed.label_columns() if name in predictors]
        # The library checks that these exist, so --drop must not hide them.
        predictors += dropped.intersection(parsed.subtracted_columns()).difference(taken)
    for name in table.unnamed.intersection(used).difference(chosen):
        if name not in table.text and not _mentions(formula, name):
            raise ValueError(
                f"a column has no name, and may hold row numbers; leave it out with --drop {name}, or name it"
            )
    return Columns(
        response,
        predictors,
        weights,
        list(labels),
        formula,
        categories,
        row_labels,
        time,
        offset,
        has_classes,
    )


def _mentions(formula: str | None, name: str) -> bool:
    """Whether the formula names this column, which a dot does not."""
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula or "") is not None


def _read_formula(
    table: Table, text: str, available: list[str], has_classes: bool, output: Output
) -> Formula:
    """Parse --formula. Text in a column that it reads is told of, unless C(...) asks for categories."""
    from ridgekit._data.formula import Formula

    formula = Formula.parse(text, available)
    for response in formula.responses:
        _check_response(table, response.text.strip("`"), has_classes)
    for expression in formula.expressions():
        if not expression.is_category:
            require_numbers(table, table.spoilt.intersection(expression.columns))
            notice = f"column {expression.text!r} holds text, and is used as categories"
            is_response = any(expression.text == response.text for response in formula.responses)
            if expression.text in table.text and not is_response and notice not in output.notices:
                output.notices.append(notice)
    return formula


def read_problem(options: Namespace, output: Output, *, need_y: bool = True) -> tuple[Any, Any, Columns]:
    """The X, y and columns of a command that takes the whole table and no labels."""
    (table,) = open_data(options, output)
    columns = choose_columns(table, options, output, need_y=need_y)
    return *columns.arguments(table, output, as_pandas=False), columns


def keywords(options: Namespace, *names: str) -> dict[str, Any]:
    """The options that pass to the library under their own names, without those left unset."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def family_keywords(options: Namespace, columns: Columns) -> dict[str, Any]:
    """--family, --offset and --one-step, as the library takes them."""
    return {"family": options.family, "offset": columns.offset, "one_step": options.one_step}
