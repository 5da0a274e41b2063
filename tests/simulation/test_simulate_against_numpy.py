"""Simulated figures against exact ones, and against a NumPy simulation that draws every error."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import ridgekit as rk
from reference import FAMILIES, ITERATIVE, PAPER, RULES, choose_k
from simulation_reference import (
    Experiment,
    covariance,
    exact_parts,
    spectrum_of,
    standard_error,
    unit_errors,
    z_score,
)

LIMIT = 4.5  # standard errors; wide, because there are about a thousand comparisons
MANY = 100_000
DESIGNS = ["equicorrelated", "mcdonald_galarneau", "ar1"]
LAWS = [
    "normal",
    "laplace",
    "t",
    "t(8)",
    "skewed",
    "skewed(0.5)",
    "skewed(4)",
    "contaminated",
    "contaminated(0.3, 3)",
    "heteroscedastic",
    "ar1",
    "ar1(-0.7)",
]


def assert_agrees(results, experiment, rules, literal=False):
    scores = {
        rule: z_score(row.emse, row.emse_se, experiment.loss(rule, literal))
        for rule, row in zip(rules, results.itertuples(), strict=True)
    }
    assert {rule: score for rule, score in scores.items() if not abs(score) < LIMIT} == {}


def record(**arguments):
    """The results, and every replication's alpha and s2 in correlation form, as a function sees them."""
    seen = []

    def recorder(alpha, s2):
        seen.append(np.column_stack([alpha, s2]))
        return s2

    rules = {"recorder": recorder} | {rule: rule for rule in arguments.pop("rules", [])}
    results = rk.simulate(rules=rules, scale="correlation", threads=1, **arguments).set_index("rule")
    draws = np.concatenate([block for block in seen if len(block) > 1])  # single rows only check the function
    return results, draws[:, :-1], draws[:, -1]


@pytest.mark.parametrize("beta", ["top", "bottom", "equal", [1, -2, 0, 0.5, 3]], ids=str)
@pytest.mark.parametrize("scale", ["sd", "correlation", "none"])
@pytest.mark.parametrize("design", DESIGNS)
def test_constant_k_has_its_exact_emse(design, scale, beta):
    ks = [0, 0.05, 2, 40]
    results = rk.simulate(
        25, 5, 0.9, 3.0, ks, replications=MANY, seed=4, design=design, scale=scale, beta=beta
    )
    spectrum = spectrum_of(rk.draw_design(25, 5, 0.9, seed=4, design=design), scale)
    exact = [sum(exact_parts(spectrum, beta, 3.0, k)) for k in ks]
    assert (abs(results.emse - exact) < LIMIT * results.emse_se).all()
    assert (results.emse_se < 0.01 * results.emse).all()
    assert results.mean_k.tolist() == pytest.approx(ks)


@pytest.mark.parametrize("p", [1, 2, 3, 7, 8, 9, 17, 33])
def test_constant_k_at_awkward_sizes(p):
    results = rk.simulate(p + 3, p, 0.5, 2.0, [0.7], replications=20_001, beta="equal")
    exact = sum(exact_parts(spectrum_of(rk.draw_design(p + 3, p, 0.5)), "equal", 2.0, 0.7))
    assert abs(results.emse.item() - exact) < LIMIT * results.emse_se.item()


@pytest.mark.parametrize("beta", ["top", "bottom", "equal", "random"])
def test_infinite_k_misses_by_the_whole_unit_beta(beta):
    row = rk.simulate(20, 4, 0.9, rules=[np.inf], replications=100, beta=beta).iloc[0]
    assert (row.emse, row.emse_se, row.mean_k) == pytest.approx((1, 0, np.inf), abs=1e-8)


def test_random_beta_follows_the_seed():
    X = rk.draw_design(20, 4, 0.9)
    first, second = (
        rk.simulate(X=X, sigma2=1e-12, rules=[5], beta="random", seed=seed).emse.item() for seed in (1, 2)
    )
    least, most = (exact_parts(spectrum_of(X), beta, 0, 5)[0] for beta in ("top", "bottom"))
    assert least < first < most
    assert first != pytest.approx(second, rel=1e-4)


def test_standard_error_of_ols_is_the_exact_one():
    lam = spectrum_of(rk.draw_design(30, 4, 0.8)).lam
    results = rk.simulate(30, 4, 0.8, 2.0, ["ols"], replications=MANY)
    assert results.emse_se.item() == pytest.approx(np.sqrt(2 * ((2.0 / lam) ** 2).sum() / MANY), rel=0.03)


@pytest.mark.parametrize(
    ("scale", "literal"), [("sd", False), ("sd", True), ("correlation", False), ("none", False)]
)
@pytest.mark.parametrize("beta", ["top", "bottom"])
def test_every_formula_and_family(beta, scale, literal):
    rules = [*RULES, *FAMILIES]
    results = rk.simulate(20, 4, 0.9, 2.0, rules, replications=MANY, beta=beta, scale=scale, literal=literal)
    experiment = Experiment(rk.draw_design(20, 4, 0.9), beta, 2.0, scale=scale)
    assert_agrees(results, experiment, rules, literal)


@pytest.mark.parametrize("errors", ["normal", "skewed"])
def test_criteria_and_the_oracle(errors):
    rules = ["auto", "aicc", "gcv", "reml", "loo", "oracle"]
    results = rk.simulate(12, 3, 0.8, 1.0, rules, replications=20_000, beta="equal", errors=errors)
    experiment = Experiment(rk.draw_design(12, 3, 0.8), "equal", 1.0, errors, replications=15_000)
    assert_agrees(results, experiment, rules)


def test_each_rule_picks_the_reference_k_on_the_same_draws():
    rules = [*RULES, *ITERATIVE, "auto", "aicc", "gcv", "reml", "min_mse"]
    results, alphas, variances = record(
        n=30, p=5, rho=0.8, sigma2=0.01, beta="equal", replications=37, rules=rules
    )
    design = spectrum_of(rk.draw_design(30, 5, 0.8), "correlation")
    spectra = [
        replace(design, alpha=alpha, rss=s2 * design.dof) for alpha, s2 in zip(alphas, variances, strict=True)
    ]
    assert len(spectra) == 37
    expected = {rule: np.mean([choose_k(rule, spectrum) for spectrum in spectra]) for rule in rules}
    assert results.mean_k[rules].to_dict() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("errors", LAWS)
def test_every_error_law(errors):
    rules = [*PAPER, 1.5, "liu"]
    results = rk.simulate(10, 3, 0.8, 2.0, rules, replications=MANY, errors=errors)
    assert_agrees(results, Experiment(rk.draw_design(10, 3, 0.8), "top", 2.0, errors), rules)


@pytest.mark.parametrize("errors", [*LAWS, "t(1)", "t(2)"])
def test_errors_have_the_shape_of_their_law(errors):
    # With one outlying row, the estimate's miss is nearly that row's error, whose shape thus survives.
    X = np.eye(9)[:, [7]]
    _, alpha, s2 = record(X=X, beta=[1e7], sigma2=4.0, errors=errors, replications=30_000)
    noise = 2 * unit_errors(errors, np.random.default_rng(0), 30_000, X)
    miss = noise @ spectrum_of(X, "correlation").Z[:, 0]
    assert stats.ks_2samp(alpha[:, 0] - 1e7, miss, method="asymp").pvalue > 1e-4
    assert stats.ks_2samp(s2, np.delete(noise, 7, axis=1).var(axis=1, ddof=1), method="asymp").pvalue > 1e-4


@pytest.mark.parametrize("dof", [1, 2, 3, 40])
def test_s2_is_chi_squared(dof):
    _, _, s2 = record(n=dof + 3, p=2, rho=0.5, sigma2=3.0, replications=30_000)
    assert stats.kstest(s2 * dof / 3.0, stats.chi2(dof).cdf).pvalue > 1e-4


@pytest.mark.parametrize("rho", [0.8, 0, -0.2])
@pytest.mark.parametrize("design", DESIGNS)
def test_designs_have_their_covariance(design, rho):
    X = rk.draw_design(100_000, 4, rho, design=design)
    np.testing.assert_allclose(X.T @ X / len(X), covariance(design, 4, rho), atol=0.02)
    assert stats.kstest(X[:, 3], stats.norm.cdf).pvalue > 1e-4


def test_given_covariance():
    sigma = np.array([[4, 1.5, 0], [1.5, 1, -0.2], [0, -0.2, 0.5]])
    np.testing.assert_allclose(np.cov(rk.draw_design(200_000, design=sigma).T), sigma, atol=0.05)
    results = rk.simulate(15, rules=PAPER, design=sigma, scale="none", replications=MANY)
    assert_agrees(results, Experiment(rk.draw_design(15, design=sigma), scale="none"), PAPER)


def test_own_predictors_and_beta():
    X, beta = np.asarray(rk.datasets.load("hald").X), [9, 8, 0.5, -2]
    results = rk.simulate(X=X, beta=beta, sigma2=6.0, rules=PAPER, replications=MANY)
    assert_agrees(results, Experiment(X, beta, 6.0), PAPER)


@pytest.mark.parametrize("design", DESIGNS)
def test_redrawn_ols_has_the_mean_of_an_inverse_wishart(design):
    results = rk.simulate(
        15, 3, 0.7, 2.0, ["ols"], replications=20_000, design=design, redraw=True, scale="none"
    )
    exact = 2.0 * np.trace(np.linalg.inv(covariance(design, 3, 0.7))) / (15 - 3 - 2)
    assert abs(results.emse.item() - exact) < LIMIT * results.emse_se.item() < 0.1 * exact


@pytest.mark.parametrize(("beta", "errors"), [("top", "normal"), ("bottom", "laplace")])
def test_redrawn_rules(beta, errors):
    rules = ["hkb", "luqman1", "liu"]
    results = rk.simulate(14, 3, 0.8, 1.0, rules, replications=20_000, redraw=True, beta=beta, errors=errors)
    designs = np.random.default_rng(2).multivariate_normal(
        np.zeros(3), covariance("equicorrelated", 3, 0.8), (800, 14)
    )
    experiments = [
        Experiment(X, beta, errors=errors, replications=100, seed=seed) for seed, X in enumerate(designs)
    ]
    for row in results.itertuples():
        means = np.array([experiment.loss(row.rule).mean() for experiment in experiments])
        assert abs(z_score(row.emse, row.emse_se, means)) < LIMIT, row.rule


def redrawn_by_numpy(n, sigma, scale, beta, replications=20_000):
    """Z and β for each replication, from whole rows of X."""
    random = np.random.default_rng(3)
    Z = random.standard_normal((replications, n, len(sigma))) @ np.linalg.cholesky(sigma).T
    Z -= Z.mean(1, keepdims=True)
    Z /= {"none": 1, "sd": Z.std(1, ddof=1, keepdims=True)}[scale]
    if beta == "random":
        normals = random.standard_normal((replications, len(sigma)))
        return Z, normals / np.linalg.norm(normals, axis=1, keepdims=True)
    if beta in ("top", "bottom"):
        return Z, np.linalg.svd(Z, full_matrices=False)[2][:, 0 if beta == "top" else -1]
    return Z, np.broadcast_to(beta, (replications, len(sigma)))


UNEVEN = np.array([[4, 1.5, 0, 1], [1.5, 1, -0.2, 0], [0, -0.2, 0.5, 0.1], [1, 0, 0.1, 9]])


@pytest.mark.parametrize(
    ("n", "sigma", "scale"),
    [
        (6, UNEVEN, "none"),
        (25, UNEVEN, "sd"),
        (13, covariance("ar1", 9, 0.95), "sd"),
        (4, np.eye(1), "none"),
        (9, covariance("equicorrelated", 3, 1 - 1e-6), "sd"),  # some too ill conditioned for Z'Z
        (9, np.diag([1e10, 1, 1e-10]), "none"),  # all
    ],
)
def test_redrawn_eigenvalues_have_the_law_of_whole_designs(n, sigma, scale):
    seen = []

    def recorder(lam):
        seen.append(lam)
        return lam[:, 0]

    settings = {"design": sigma, "scale": scale, "literal": True, "redraw": True, "threads": 1}
    rk.simulate(n, rules=[recorder], replications=8000, **settings)
    ours = np.concatenate([block for block in seen if len(block) > 1])
    theirs = np.linalg.svd(redrawn_by_numpy(n, sigma, scale, "random", 8000)[0], compute_uv=False) ** 2
    assert len(ours) == 8000
    for figure in [*np.eye(len(sigma)), np.ones(len(sigma))]:  # each eigenvalue, and the determinant
        assert stats.ks_2samp(np.log(ours) @ figure, np.log(theirs) @ figure, method="asymp").pvalue > 1e-4


@pytest.mark.parametrize("beta", ["top", "bottom", "random", (1, -2, 0, 0.5)], ids=str)
def test_redrawn_measures(beta):
    n, k, sigma2 = 12, 2.5, 2.0
    settings = {"design": UNEVEN, "beta": beta, "redraw": True, "measures": "all", "replications": 20_000}
    ols, ridge = rk.simulate(n, sigma2=sigma2, rules=[0, k], **settings).itertuples()
    Z, truth = redrawn_by_numpy(n, UNEVEN, "sd", beta)
    y = Z @ truth[..., None] + np.sqrt(sigma2) * np.random.default_rng(4).standard_normal((len(Z), n, 1))
    gram = Z.transpose(0, 2, 1) @ Z
    miss = np.linalg.solve(gram + k * np.eye(4), Z.transpose(0, 2, 1) @ y)[..., 0] - truth

    def near(sample):
        return pytest.approx(sample.mean(), abs=LIMIT * np.sqrt(2) * standard_error(sample))

    assert ridge.emse == near((miss**2).sum(1))
    assert ridge.mae == near(np.abs(miss).sum(1))
    assert ridge.prediction_error == near(((Z @ miss[..., None]) ** 2).mean((1, 2)))
    if not isinstance(beta, str):  # an eigenvector's sign is a convention, and so its bias
        assert ridge.bias2 == near(2 * miss @ miss.mean(0) - miss.mean(0) @ miss.mean(0))
        assert ols.size == pytest.approx(0.05, abs=0.007)
    assert ols.coverage == pytest.approx(0.95, abs=0.007)
    spread = np.sqrt(sigma2 * np.einsum("ijj->ij", np.linalg.inv(gram))).mean(1)
    s = np.sqrt(np.random.default_rng(5).chisquare(n - 5, len(Z)) / (n - 5))
    assert ols.width == near(2 * stats.t.ppf(0.975, n - 5) * s * spread)


@pytest.mark.parametrize("beta", ["top", "random"])
@pytest.mark.parametrize("p", [2, 5])
def test_rules_and_competitors_see_the_same_redrawn_rows(p, beta):
    rules = {"hkb": "hkb", "vif": "vif(3)", "loo": "loo"}

    def competitor(k):
        return lambda X, y: rk.fit(X, y, k).coef

    fits = {f"{name} fit": competitor(k) for name, k in rules.items()}
    results = rk.simulate(
        11,
        p,
        0.9,
        rules=rules | fits,
        beta=beta,
        replications=70,
        redraw=True,
        measures=["mae", "prediction"],
    )
    figures = results[["emse", "mae", "prediction_error"]].to_numpy()
    np.testing.assert_allclose(figures[:3], figures[3:], rtol=1e-5)


def test_redrawn_rows_are_normal():
    corners = []

    def recorder(X, y):
        corners.append(X[[0, -1], [0, -1]])
        return np.zeros(4)

    rk.simulate(7, design=UNEVEN, rules=[recorder], scale="none", redraw=True, replications=3000)
    standardized = np.array(corners) / np.sqrt(UNEVEN[[0, -1], [0, -1]] * 6 / 7)
    assert (stats.kstest(standardized, stats.norm.cdf).pvalue > 1e-4).all()


@pytest.mark.parametrize("errors", ["normal", "skewed"])
def test_every_measure(errors):
    rules = ["hkb", "ks", "sci", "two_parameter", 3.0]
    results = rk.simulate(
        20, 4, 0.9, 2.0, rules, replications=MANY, beta="equal", errors=errors, measures="all"
    )
    experiment = Experiment(rk.draw_design(20, 4, 0.9), "equal", 2.0, errors, replications=MANY)
    ols, best = experiment.loss("ols"), min(map(experiment.loss, rules), key=np.mean)

    def near(sample):
        return pytest.approx(sample.mean(), abs=LIMIT * np.sqrt(2) * standard_error(sample) + 1e-12)

    for rule, row in zip(rules, results.itertuples(), strict=True):
        miss, loss = experiment.miss(rule), experiment.loss(rule)
        bias = miss.mean(0)
        assert row.bias2 == near(2 * miss @ bias - bias @ bias)  # linearised, for its standard error
        assert row.variance == near(((miss - bias) ** 2).sum(1))
        assert row.bias2 + row.variance == pytest.approx(row.emse, rel=1e-4)
        assert row.ratio_to_ols == pytest.approx(loss.mean() / ols.mean(), rel=0.03)
        assert row.beats_ols == near(loss < ols)
        assert row.prediction_error == near(miss**2 @ experiment.spectrum.lam / 20)
        assert row.gap == near(loss - best)
        assert row.gap_se == pytest.approx(standard_error(loss - best), rel=0.1)
        assert row.emse_se == pytest.approx(standard_error(loss), rel=0.1)
        k = experiment.k("hk" if rule == "two_parameter" else rule)
        assert row.mean_k == near(k)
        assert row.sd_k == pytest.approx(k.std(), rel=0.1, abs=1e-7)


@pytest.mark.parametrize("beta", ["top", "bottom", "equal"])
def test_best_constant_is_the_exact_minimiser(beta):
    spectrum = spectrum_of(rk.draw_design(30, 4, 0.9))
    least = optimize.minimize_scalar(
        lambda log_k: sum(exact_parts(spectrum, beta, 2.0, np.exp(log_k))),
        bounds=(-8, 12),
        options={"xatol": 1e-9},
    )
    row = rk.simulate(30, 4, 0.9, 2.0, ["best_constant"], replications=MANY, beta=beta).iloc[0]
    assert row.mean_k == pytest.approx(np.exp(least.x), rel=1e-4)
    assert abs(row.emse - least.fun) < LIMIT * row.emse_se


@pytest.mark.parametrize("seed", range(20))
def test_no_k_beats_the_oracle_on_any_draw(seed):
    rules = ["oracle", "best_constant", "auto", *RULES]
    emse = rk.simulate(15, 6, 0.95, 1.0, rules, replications=2, seed=seed, beta=[2, -1, 0, 0, 0.1, 1]).emse
    assert emse[0] <= emse.min() * (1 + 1e-9)


def test_undefined_replications_are_counted_and_left_out():
    results = rk.simulate(
        20, 3, 0.5, 1.0, ["s2 - 1", "log(0 - s2)"], replications=MANY, scale="correlation", measures="all"
    )
    experiment = Experiment(rk.draw_design(20, 3, 0.5), scale="correlation")
    k = experiment.rss / 16 - 1
    lam, kept = experiment.spectrum.lam, k[:, 0] >= 0
    loss = ((lam / (lam + k[kept]) * experiment.alpha[kept] - experiment.truth) ** 2).sum(1)
    sometimes, never = results.itertuples()
    assert stats.binomtest(sometimes.undefined, MANY, stats.chi2.cdf(16, 16)).pvalue > 1e-4
    assert abs(z_score(sometimes.emse, sometimes.emse_se, loss)) < LIMIT
    assert sometimes.mean_k == pytest.approx(k[kept].mean(), rel=0.03)
    assert (never.undefined, never.tied) == (MANY, False)
    assert np.isnan([never.emse, never.mean_k, never.rank]).all()
