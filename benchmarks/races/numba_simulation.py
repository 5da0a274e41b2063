"""The simulation of `races.simulation` as a Numba loop, with constants hoisted and terms shared."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit

RULES = 13
THREADS = 2


@njit(fastmath=True, nogil=True, error_model="numpy")
def total_losses(random, lam, n, replications):
    p, n0 = len(lam), n - 1
    dof, top, ratio, sd = n0 - p, lam[0], lam[-1] / lam[0], 1 / np.sqrt(lam)
    kms_unit, sci_unit, kag_unit, root_ratio = (
        top / n0**1.5,
        p ** (1 + 1 / p),
        np.sqrt(5) / top,
        np.sqrt(ratio),
    )
    moment, ordered, k, loss = np.empty(p), np.empty(p), np.empty(RULES), np.zeros(RULES)
    for _ in range(replications):
        s2 = random.chisquare(dof) / dof
        total = explained = moments = inverses = absolute = 0.0
        product = 1.0
        for j in range(p):
            alpha = random.standard_normal() * sd[j] + (j == 0)
            square = alpha * alpha
            moment[j] = lam[j] * alpha
            total += square
            explained += lam[j] * square
            moments += moment[j] * moment[j]
            inverses += 1 / square
            absolute += abs(alpha)
            product *= square
            for i in range(j):  # an insertion sort without branches
                ordered[i], square = min(ordered[i], square), max(ordered[i], square)
            ordered[j] = square
        largest = ordered[p - 1]
        k[0] = s2 / largest
        k[1] = p * s2 / total
        k[2] = n0 * p * s2 / explained
        k[3] = s2 * moments / (explained * explained)
        k[4] = s2 * inverses / p
        k[5] = s2 * np.exp(-np.log(product) / p)
        k[6] = s2 * (0.5 / ordered[(p - 1) // 2] + 0.5 / ordered[p // 2])
        k[7] = top * s2 / (dof * s2 + top * largest)
        k[8] = kms_unit * k[0] / absolute
        k[9] = n0 * kag_unit * k[1]
        k[10] = np.sqrt(s2) * sci_unit
        log_kag = np.log(kag_unit * k[1])
        k[11] = n * np.exp(ratio * log_kag)
        k[12] = n * np.exp(root_ratio * log_kag)
        for j in range(p):
            numerator, eigenvalue, truth = moment[j], lam[j], 1.0 * (j == 0)
            for rule in range(len(k)):  # innermost, so that it is vectorised
                error = numerator / (eigenvalue + k[rule]) - truth
                loss[rule] += error * error
    return loss


def emse(lam, n, replications):
    def share(seed):
        return total_losses(np.random.Generator(np.random.SFC64(seed)), lam, n, replications // THREADS)

    with ThreadPoolExecutor(THREADS) as pool:
        return sum(pool.map(share, range(THREADS))) / replications
