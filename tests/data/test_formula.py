"""Model formulas: their columns, what they remember, and what a saved one may contain."""

import json
import pickle

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ridgekit._data import Layout, NoRowsError, prepare

FORMULAS = [
    "y ~ a + log(b) + C(site)",
    "y ~ a * site + C(year)",
    "y ~ 0 + site + a:b",
    "y ~ site:C(year)",
    "np.log(b) ~ center(a) + scale(y) + standardize(year)",
    "y ~ poly(a, 3) + poly(b, 2, raw=True)",
    "y ~ bs(a, df=5) + cr(b, df=4, constraints='center') + cc(year, df=3)",
    "y ~ bs(a, knots=[0, 0.5], degree=2):site",
    "y ~ C(site, contr.sum) + C(year, Treatment(2021))",
    "y ~ C(site, contr.helmert, levels=['west', 'east', 'north']) + C(year, contr.poly)",
    "y ~ I(a**2 / (1 + b)) + {a - b} + I((a > 0) & (site == 'east')) + np.clip(a, -1, 1)",
    "y ~ `odd name` + log(`odd name`) + Q('odd name'):a",
    "y ~ (a + b + site)**2 - a:b",
    "y ~ (a + b)^2 + a:(a + year)",
    "y ~ .",
]


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": random.standard_normal(30),
            "a": random.standard_normal(30),
            "b": random.uniform(1, 2, 30),
            "site": ["north", "east", "west"] * 10,
            "year": np.repeat([2020, 2021, 2022], 10),
            "odd name": random.uniform(1, 2, 30),
        }
    )


def reloaded(layout):
    return Layout.from_json(json.loads(json.dumps(layout.to_json(), allow_nan=False)))


@pytest.mark.parametrize(
    "terms",
    [
        "site",
        "0 + site + a",
        "a * C(site, Treatment('east'))",
        "C(site, Treatment('__west'))",
        "C(site, contr.SAS)",
        "C(site, Sum):b",
        "C(site, Helmert)",
    ],
)
def test_a_level_that_starts_with_underscores_keeps_its_column(terms, frame):
    def with_label(label):
        return frame.assign(site=pd.Categorical.from_codes(np.arange(30) % 3, ["north", label, "east"]))

    expected = formulaic.model_matrix(terms.replace("__", ""), with_label("west"))
    expected = expected.drop(columns="Intercept", errors="ignore")
    data = prepare(f"y ~ {terms}", with_label("__west"))
    assert [name.replace("__west", "west") for name in data.layout.names] == list(expected)
    assert_allclose(data.x, expected)


def test_levels_that_print_alike_are_refused(frame):
    with pytest.raises(ValueError, match="has 1 both as a value and as the text '1'"):
        prepare("y ~ C(code)", frame.assign(code=[1, "1", "b"] * 10))


@pytest.mark.parametrize("formula", FORMULAS)
def test_columns_are_those_of_formulaic(formula, frame):
    y, x = formulaic.model_matrix(formula, frame)
    data = prepare(formula, frame)
    assert data.layout.has_intercept is (None if "Intercept" in x else False)
    x = x.drop(columns="Intercept", errors="ignore")
    assert (data.layout.names, data.layout.response) == (list(x), y.columns[0])
    assert_allclose(data.x, x.to_numpy(float), atol=1e-14)
    assert_array_equal(data.y, y.iloc[:, 0])


@pytest.mark.parametrize("formula", [*FORMULAS, "y ~ I(center(a) * center(a)) + scale(log(`odd name`))"])
def test_what_is_learnt_survives_saving(formula, frame):
    data = prepare(formula, frame)
    few = frame.iloc[[4, 7], ::-1]  # one site and one year
    expected = data.layout.matrix(few)
    assert_allclose(expected, data.x[[4, 7]], atol=1e-14)
    for layout in (reloaded(data.layout), pickle.loads(pickle.dumps(data.layout))):
        assert_array_equal(layout.matrix(few), expected)
        assert layout == data.layout


@pytest.mark.parametrize("library", [pl.from_pandas, pa.table])
@pytest.mark.parametrize("kind", ["str", "category"])
def test_other_frames(library, kind, frame):
    expected = prepare(FORMULAS[1], frame)
    data = prepare(FORMULAS[1], library(frame.astype({"site": kind})))
    assert data.layout == expected.layout
    assert_array_equal(data.x, expected.x)


def test_levels_of_any_type_can_be_saved(frame):
    frame["band"] = pd.cut(frame["a"], [-9, 0, 9])
    frame["day"] = pd.to_datetime(frame["year"].astype(str))
    data = prepare("y ~ band + C(day) + C(a > 1)", frame)
    assert_array_equal(reloaded(data.layout).matrix(frame), data.x)


def test_columns_may_share_a_functions_name_or_have_dots():
    frame = pd.DataFrame({"y": [1, 2, 4], "C": [1, 2, 3], "Sepal.Length": [1, 10, 100]})
    assert_allclose(prepare("y ~ C(C) + log10(Sepal.Length)", frame).x, [[0, 0, 0], [1, 0, 1], [0, 1, 2]])


def test_a_name_that_python_respells():
    assert_allclose(prepare("y ~ log10(\u00b5g)", {"y": [1, 2], "\u00b5g": [10, 100]}).x, [[1], [2]])


@pytest.mark.parametrize("response", ["log(b)", "scale(b)", "center(log(`b`))", "Q('b')"])
def test_the_dot_leaves_out_the_response(response, frame):
    assert prepare(f"{response} ~ .", frame[["a", "b"]]).layout.names == ["a"]


def test_integer_arithmetic_does_not_wrap():
    frame = pd.DataFrame({"y": [1, 2], "a": np.array([100, 120], "i1")})
    assert_array_equal(prepare("y ~ I(a**2) + a:I(a + a)", frame).x, [[10_000, 20_000], [14_400, 28_800]])


def test_responses_and_other_roles(frame):
    data = prepare("y + log(b) ~ .", frame, weights="odd name", groups="site")
    assert (data.layout.response, data.layout.names) == (["y", "log(b)"], ["a", "year"])
    assert_array_equal(data.y, np.column_stack([frame["y"], np.log(frame["b"])]))
    assert prepare("a + b", frame, need_y=False).y is None


def test_new_rows(frame):
    data = prepare("y ~ center(a) + site + C(year)", frame)
    layout = data.layout
    assert_array_equal(layout.matrix(frame.drop(columns="y").iloc[3]), data.x[[3]])
    assert_array_equal(layout.matrix(frame.astype({"year": float})), data.x)
    assert layout.matrix(frame[:0]).shape == (0, 5)
    assert_array_equal(layout.data(frame[:4]).x, data.x[:4])
    assert_array_equal(layout.data("y ~ center(a) + site + C(year)", frame[:4]).y, frame["y"][:4])
    for rows, message in [
        (frame[2:].assign(site="south"), r"site has the unknown level 'south' in row 2 \(position 0\)"),
        (frame.assign(year=1999), "unknown level 1999 .* levels are 2020, 2021, 2022"),
        (frame.assign(site=None), r"column 'site' has a missing value \(NaN\) in row 0$"),
        (frame.assign(a="text"), "a holds text"),
        (frame.drop(columns="a"), "no column 'a'"),
        (data.x, "needs a data frame"),
    ]:
        with pytest.raises(ValueError, match=message):
            layout.matrix(rows)
    with pytest.raises(ValueError, match="not the one that this model began with"):
        layout.data("y ~ a", frame)


def test_nothing_is_learnt_from_dropped_rows(frame):
    formula = "y ~ center(a) + scale(log(b)) + site + C(year)"
    holed = frame.astype({"year": float}).assign(w=1.0, unused=np.nan)
    holed.loc[1, ["y", "site"]] = [np.nan, "only here"]
    holed.loc[2, "site"] = None
    holed.loc[3, ["b", "year"]] = [-1, 1999]
    holed.loc[4, "w"] = holed.loc[5, "year"] = np.nan
    data = prepare(formula, holed, weights="w", missing="drop")
    expected = prepare(formula, frame.drop(index=[1, 2, 3, 4, 5]))
    assert (data.dropped, len(data.x)) == (5, 30)
    assert data.layout == expected.layout
    assert_array_equal(data.x[data.rows], expected.x)
    with pytest.raises(NoRowsError):
        prepare("y ~ unused", holed, missing="drop")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ center(holed)", r"column 'holed' has a missing value \(NaN\) in row 7; use missing"),
        ("y ~ scale(log(b - 1.5))", r"log\(b - 1.5\) is undefined \(NaN\) in row"),
        ("y ~ log(year - 2020)", r"infinite value \(-inf\) in row 0"),
        ("y ~ slip", "column 'slip' holds numbers as text, along with 'n/a'"),
        ("y ~ label", "column 'label' holds different text in every row"),
        ("y ~ C(a, Sum):C(b, Sum):C(label, Sum)", "would make 27,000 dense columns"),
        ("y ~ C(a):C(b):C(label):C(a + 1):C(b + 1)", "would make 24,300,000 columns"),
        ("{print('ran').upper(y)} ~ a", "is not allowed"),
        ("y ~ day", "column 'day' holds dates"),
        ("y ~ log(site)", "site holds text"),
        ("site ~ a", "the response 'site' must be one column of numbers"),
        ("y ~ nothing", "no column 'nothing'"),
        ("y ~ y + a", "'y' is on both sides"),
        ("y ~ 1", "has no predictors"),
        ("", "has no predictors"),
        ("a + b", "has no response"),
        ("y ~ a +", "cannot read the formula"),
        ("y ~ log(a b)", "cannot read the formula"),
        ("y ~ a | b", "several parts"),
        ("y ~ a + a**2", r"I\(a\*\*2\)"),
        ("y ~ a + a^2", r"I\(a\*\*2\)"),
        ("y ~ a + b:(a)^3", r"I\(a\*\*3\)"),
        ("y ~ a**0.5", r"I\(a\*\*0.5\)"),
        ("y ~ log(b)**2", r"I\(log\(b\)\*\*2\)"),
        ("y ~ `odd name`**2", r"I\(`odd name`\*\*2\)"),
        ("y ~ (a:b)**2", r"I\(\(a \* b\)\*\*2\)"),
        ("y**2 ~ a", r"I\(y\*\*2\)"),
        ("y ~ a + a*a", r"I\(a\*\*2\)"),
        ("y ~ a:b:a", r"I\(a\*\*2\)"),
        ("y ~ a + I(a^2)", r"I\(x\*\*2\)"),
        ("y ~ log(1 + a^2)", r"I\(x\*\*2\)"),
        ("y - b ~ a", r"I\(a - b\)"),
        ("y ~ poly(year, 3)", "less than the 3 distinct values of year"),
        ("y ~ I(year == '2021')", "'2021' is text, but is compared with a number"),
        ("y ~ I(slip != 1)", "slip is text, but is compared with a number"),
        ("y ~ I(year & 1)", "take conditions.*year is not one"),
        ("y ~ 2:a", "the constant 2"),
        ("y ~ I(2)", "is a constant"),
        ("y ~ C(year > 0)", "one level"),
        ("y ~ C(site, Treatment('south'))", "south"),
        ("y ~ C(site, levels=['east'])", "unknown level 'north'"),
        ("y ~ C(site, Average)", "unknown contrasts"),
        ("y ~ bs(a, df=1)", r"cannot evaluate 'bs\(a, df=1\)'"),
        ("y ~ poly(a, 10000000)", "up to 200"),
        ("y ~ poly(a, year)", "must be a constant"),
        ("y ~ scale(a, colour=1)", "wrong argument"),
        ("y ~ mine(a)", "is not allowed.*add it to the data as a column"),
    ],
)
def test_bad_formulas_are_explained(formula, message, frame):
    frame["holed"] = frame["a"].mask(frame.index == 7)
    frame["slip"] = frame["a"].astype(str).mask(frame.index == 7, "n/a")
    frame["day"] = pd.Timestamp("2020-01-01")
    frame["label"] = [f"field {row}" for row in frame.index]
    with pytest.raises(ValueError, match=message):
        prepare(formula, frame)


@pytest.mark.parametrize(
    "text",
    [
        "open('marker', 'w')",
        "__import__('pathlib').Path('marker').touch()",
        "np.save('marker', a)",
        "a.tofile('marker')",
        "np.log(a, b)",
        "np.log(a, out=b)",
        "scale(a, _state=b)",
        "scale(a, center=open('marker', 'w'))",
        "C(a, open('marker', 'w'))",
        "C(a, Treatment(open('marker', 'w')))",
        "[open('marker', 'w') for _ in a]",
        "(lambda: a)()",
        "a[0]",
        "f'{a}'",
        "-" * 900 + "a",
        "a+" * 5000 + "a",
    ],
    ids=lambda text: text[:40],
)
def test_a_saved_model_cannot_hold_code(text, frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = prepare("y ~ log(b)", frame).layout.to_json()
    stored["formula"]["terms"][0][0]["text"] = text
    with pytest.raises(ValueError, match="not valid"):
        Layout.from_json(stored)
    assert not list(tmp_path.iterdir())


def test_names_in_a_saved_model_are_only_names(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "open('marker', 'w')"
    stored = prepare("y ~ a", frame).layout.to_json()
    stored["formula"]["text"] = f"{code}.close(y) ~ ."
    stored["formula"]["terms"][0][0]["text"] = stored["names"][0] = code
    assert_array_equal(Layout.from_json(stored).matrix({code: [1, 2]}), [[1], [2]])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.pop("names"),
        lambda stored: stored.update(names=[1]),
        lambda stored: stored.update(names=["a"]),
        lambda stored: stored.update(formula="y ~ a"),
        lambda stored: stored["formula"].update(states={}),
        lambda stored: stored["formula"].update(states={"center(a)": {"center": "text"}}),
        lambda stored: stored["formula"].update(levels={}),
        lambda stored: stored["formula"].update(levels={"C(site)": [[1]]}),
        lambda stored: stored["formula"].update(terms=[[]]),
    ],
)
def test_a_damaged_model_gives_no_columns(damage, frame):
    stored = prepare("y ~ center(a) + C(site)", frame).layout.to_json()
    damage(stored)
    with pytest.raises(ValueError, match=r"not valid|the model has|cannot evaluate"):
        Layout.from_json(stored).matrix(frame)
