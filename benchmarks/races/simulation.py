"""Monte Carlo, against NumPy written for speed: blocks that stay in cache, shared terms computed once."""

from functools import partial

import numpy as np

import ridgekit as rk
from race import Peer, Race

N, RHO = 100, 0.9
RULES = [
    "hk",
    "hkb",
    "lw",
    "hsl",
    "kibria_am",
    "kibria_gm",
    "kibria_med",
    "ks",
    "kms",
    "kag",
    "sci",
    "luqman1",
    "luqman2",
]
LOGISTIC_RULES = ["ols", "hk", "hkb", "hsl", "kibria_am", "kibria_gm", "kibria_med"]


def shifted(random, shape):
    """Normal errors, with 10 added to a tenth of the rows of each column."""
    shifts = np.broadcast_to(10.0 * (np.arange(N) < N // 10)[:, None], shape)
    return random.standard_normal(shape) + random.permuted(shifts, axis=0)


ERRORS = {
    "t(5)": lambda random, shape: random.standard_t(5, shape) * np.sqrt(3 / 5),
    "skewed": lambda random, shape: random.standard_exponential(shape) - 1,
    "shifted": shifted,
}


def constants(lam, alpha, s2):
    """The k of each of RULES on unit-sd predictors; alpha has a column per replication."""
    p, n0 = len(lam), N - 1
    dof, top, ratio = n0 - p, lam[0], lam[-1] / lam[0]
    square = alpha * alpha
    total, largest, explained = square.sum(0), square.max(0), lam @ square
    ordered = np.sort(square, axis=0)  # several times quicker than np.median
    hk = s2 / largest
    hkb = p * s2 / total
    kag = np.sqrt(5) / top * hkb
    # A rule whose home is correlation form gains a power of n0 on the way here, unless it is free of scale.
    return (
        hk,
        hkb,
        n0 * p * s2 / explained,
        s2 * (lam**2 @ square) / explained**2,
        s2 * (1 / square).mean(0),
        s2 / square.prod(0) ** (1 / p),
        s2 * (0.5 / ordered[(p - 1) // 2] + 0.5 / ordered[p // 2]),
        top * s2 / (dof * s2 + top * largest),
        top / n0**1.5 * hk / np.abs(alpha).sum(0),
        n0 * kag,
        np.sqrt(s2) * p ** (1 + 1 / p),
        N * kag**ratio,
        N * kag ** np.sqrt(ratio),
    )


def numpy_simulation(X, replications, errors):
    """Each rule's EMSE for the top eigenvector as β. Normal errors need only p + 1 draws a replication."""
    p = X.shape[1]
    basis, singular, _ = np.linalg.svd((X - X.mean(0)) / X.std(0, ddof=1), full_matrices=False)
    lam, dof = singular**2, N - 1 - p
    projector = np.vstack([basis.T, np.full(N, N**-0.5)])
    random = np.random.Generator(np.random.SFC64(1))
    block = 4000 if errors == "normal" else 1000
    loss, work = np.zeros(len(RULES)), np.empty((p, block))
    for _ in range(replications // block):
        if errors == "normal":
            noise, rss = random.standard_normal((p, block)), random.chisquare(dof, block)
        else:
            drawn = ERRORS[errors](random, (N, block))
            projected = projector @ drawn
            noise = projected[:p]
            rss = np.einsum("ij,ij->j", drawn, drawn) - np.einsum("ij,ij->j", projected, projected)
        alpha = noise / singular[:, None]
        alpha[0] += 1
        moment = lam[:, None] * alpha
        for rule, k in enumerate(constants(lam, alpha, rss / dof)):
            np.divide(moment, np.add(lam[:, None], k, out=work), out=work)
            work[0] -= 1
            loss[rule] += np.einsum("ij,ij->", work, work)
    return loss / replications


def numpy_logistic(X, replications):
    """The one-step EMSE of LOGISTIC_RULES. All Hessians of a block come from one matrix product."""
    p, block = X.shape[1], 500
    Z = (X - X.mean(0)) / X.std(0, ddof=1)
    beta, A = np.linalg.eigh(Z.T @ Z)[1][:, -1], np.column_stack([Z, np.ones(N)])
    products = (A[:, :, None] * A[:, None, :]).reshape(N, -1)
    random = np.random.Generator(np.random.SFC64(1))
    losses = []
    for _ in range(replications // block):
        y = random.random((block, N)) < 1 / (1 + np.exp(-Z @ beta))
        b, H, moving = np.zeros((block, p + 1)), np.empty((block, p + 1, p + 1)), np.arange(block)
        for _ in range(15):  # those that still move are separated
            mean = 1 / (1 + np.exp(-b[moving] @ A.T))
            H[moving] = hessians = ((mean - mean * mean) @ products).reshape(-1, p + 1, p + 1)
            step = np.linalg.solve(hessians, ((y[moving] - mean) @ A)[..., None])[..., 0]
            b[moving] += step
            if not len(moving := moving[np.abs(step).max(axis=1) > 1e-8]):
                break
        b, H = np.delete(b, moving, axis=0), np.delete(H, moving, axis=0)
        lam, E = np.linalg.eigh(H[:, :p, :p] - H[:, :p, p:] * H[:, p:, :p] / H[:, p:, p:])
        alpha, truth = (b[:, None, :p] @ E)[:, 0], beta @ E
        square = alpha * alpha
        ks = [
            np.zeros(len(b)),
            1 / square.max(1),
            p / square.sum(1),
            (lam * lam * square).sum(1) / (lam * square).sum(1) ** 2,
            (1 / square).mean(1),
            1 / square.prod(1) ** (1 / p),
            np.median(1 / square, axis=1),
        ]
        losses.append([((lam * alpha / (lam + k[:, None]) - truth) ** 2).sum(1) for k in ks])
    return np.hstack(losses).mean(axis=1)


def numpy_redrawn(X, replications):
    """Draws each X, and stops at the eigenvalues of its Z'Z: no y, no rule and no loss."""
    p, block = X.shape[1], 100
    root = np.linalg.cholesky(RHO + (1 - RHO) * np.eye(p))
    random = np.random.Generator(np.random.SFC64(1))
    eigenvalues = []
    for _ in range(replications // block):
        normals = random.standard_normal((block, N, p))
        sums = np.ones((1, N)) @ normals
        gram = root @ (normals.transpose(0, 2, 1) @ normals - sums.transpose(0, 2, 1) * sums / N) @ root.T
        scales = np.sqrt((N - 1) / np.einsum("ijj->ij", gram))
        eigenvalues.append(np.linalg.eigh(gram * scales[:, :, None] * scales[:, None, :])[0])
    return np.concatenate(eigenvalues)


def numba_simulation(X, replications, _):
    from races.numba_simulation import emse

    singular = np.linalg.svd((X - X.mean(0)) / X.std(0, ddof=1), compute_uv=False)
    return emse(singular**2, N, replications)


def redrawn(X, replications, rules=RULES):
    return rk.simulate(
        N, X.shape[1], RHO, rules=rules, replications=replications, redraw=True, progress=False
    )


def same_ols_emse(_, eigenvalues, X, replications):
    """The EMSE of least squares is the mean of Σ 1 / λ."""
    within_monte_carlo_error(redrawn(X, replications, ["ols"]), (1 / eigenvalues).sum(1).mean())


def logistic(X, replications):
    return rk.simulate(
        N,
        X.shape[1],
        RHO,
        rules=LOGISTIC_RULES,
        family="binomial",
        one_step=True,
        replications=replications,
        progress=False,
    )


def simulate(X, replications, errors, rules=RULES, threads=None):
    """Our simulation, which draws the same X for itself."""
    return rk.simulate(
        N,
        X.shape[1],
        RHO,
        rules=rules,
        replications=replications,
        errors=errors,
        threads=threads,
        progress=False,
    )


def design(p, replications):
    return rk.draw_design(N, p, RHO), replications


def scenario(p, replications, errors="normal"):
    return lambda: (*design(p, replications), errors)


def within_monte_carlo_error(ours, theirs, *_):
    assert (np.abs(ours["emse"] - theirs) < 5 * np.sqrt(2) * ours["emse_se"]).all()


def same_emse(ours, theirs, *_):
    np.testing.assert_allclose(ours["emse"], theirs["emse"], rtol=1e-12)


def formulas():
    return {name: rk.rules[name].formula for name in RULES}


RACES = [
    *(
        Race(
            f"simulation-normal-p{p}",
            f"Simulation, n {N}, p {p}, 13 rules, per replication",
            scenario(p, 600_000),
            simulate,
            [
                Peer("NumPy, canonical draws", numpy_simulation, within_monte_carlo_error, must=12, goal=25),
                Peer("Numba, two threads", numba_simulation, within_monte_carlo_error, 6, 12, needs="numba"),
            ],
            units=600_000,
        )
        for p in (3, 4, 8, 13, 20)
    ),
    Race(
        "simulation-formula",
        "Simulation, p 8, the rules as a user's formulas",
        scenario(8, 600_000),
        partial(simulate, rules=formulas()),
        [Peer("built-in rules", simulate, same_emse, must=1 / 1.1)],
        units=600_000,
    ),
    *(
        Race(
            f"simulation-errors-{errors.partition('(')[0]}",
            f"Simulation, p 8, {errors} errors",
            scenario(8, 100_000, errors),
            simulate,
            [Peer("NumPy", numpy_simulation, within_monte_carlo_error, must=5, goal=10)],
            units=100_000,
        )
        for errors in ERRORS
    ),
    *(
        Race(
            f"simulation-redraw-p{p}",
            f"Simulation, n {N}, p {p}, 13 rules, X redrawn, per replication",
            partial(design, p, 20_000),
            redrawn,
            [Peer("NumPy, up to eigh", numpy_redrawn, same_ols_emse, must=20, goal=50)],
            units=20_000,
        )
        for p in (3, 8, 13)
    ),
    *(
        Race(
            f"simulation-logistic-p{p}",
            f"One-step logistic simulation, n {N}, p {p}, 7 rules, per replication",
            partial(design, p, 20_000),
            logistic,
            [Peer("NumPy, batched Newton", numpy_logistic, within_monte_carlo_error, must=8, goal=20)],
            units=20_000,
        )
        for p in (5, 8)
    ),
]
