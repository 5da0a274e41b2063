// The k of least leave-one-out error, for one small problem per lane.
//
// Let u be a row in the unit eigenbasis, g = √λ α̂, t = k / (λ + k), and let e and s = 1 − h be the row's OLS
// residual and slack. Left out, the row has the error q = (e + Σ u g t) / (s + Σ u² t). A single fit
// interpolates Σq², to pass over its rows once. Here the rows stay in the cache, so Σq² is searched as any
// other criterion is.
#pragma once

#include "batch/kernels.hpp"
#include "runtime/simd/elementary.hpp"
#include "select/simd/minima.hpp"

namespace ridgekit::RIDGEKIT_LEVEL {
namespace {

// A row with less slack would magnify the rounding of u, and is left to a single fit.
constexpr double kLeastLaneSlack = 1000 * kLittleSlack;

struct LeaveOneOut {
  struct Sums {
    Vec squares = 0.0;                // Σq²
    Vec rising = 0.0, falling = 0.0;  // their difference is half its slope in log k
  };

  const LaneSpectra& s;  // only the range of the error's poles, for the scan
  Index p, count;
  const Vec *lam, *signal;  // λ and g
  const Vec* rows;          // u, s and e for each
  Vec* weights;             // 4p of work

  Vec value(Vec k) const { return logarithm(sums(k).squares); }
  Vec slope(const Sums& at) const { return balance(at.rising, at.falling); }

  // What k adds to the RSS of least squares.
  Vec added_squares(Vec k) const {
    return sum_over(p, [&](Index c) { return squared(Shrinkage(lam[c], k).lost * signal[c]); });
  }

  Sums sums(Vec k) const {
    constexpr Index kRows = kStrip / 2;
    static_assert(kRowsTogether % kRows == 0);
    for (Index c = 0; c < p; ++c) {
      const auto [kept, lost] = Shrinkage(lam[c], k);
      Vec* const own = weights + 4 * c;
      own[0] = lost, own[1] = lost * signal[c], own[2] = lost * kept, own[3] = own[1] * kept;
    }
    Sums total;
    for (const Vec* row = rows; row < rows + count * (p + 2); row += kRows * (p + 2)) {
      Vec slack[kRows], error[kRows], slack_slope[kRows], error_slope[kRows];
      unrolled<kRows>([&](Index i) {
        slack[i] = row[i * (p + 2) + p], error[i] = row[i * (p + 2) + p + 1];
        slack_slope[i] = error_slope[i] = 0.0;
      });
      for (Index c = 0; c < p; ++c) {
        const Vec* const own = weights + 4 * c;
        unrolled<kRows>([&](Index i) {
          const Vec u = row[i * (p + 2) + c], square = u * u;
          slack[i] = fma(square, own[0], slack[i]), error[i] = fma(u, own[1], error[i]);
          slack_slope[i] = fma(square, own[2], slack_slope[i]),
          error_slope[i] = fma(u, own[3], error_slope[i]);
        });
      }
      unrolled<kRows>([&](Index i) {
        const Vec inverse = 1.0 / slack[i], q = error[i] * inverse, share = q * inverse;
        total.squares = fma(q, q, total.squares);
        total.rising = fma(share, error_slope[i], total.rising);
        total.falling = fma(share * q, slack_slope[i], total.falling);
      });
    }
    return total;
  }
};

// As scan(), but each point costs a pass over the rows, so it ends as soon as it may. No row's error is less
// than its residual, and the RSS rises with k. So once that exceeds the least Σq² yet seen, no larger k can
// win.
RIDGEKIT_FLATTEN RIDGEKIT_NOINLINE Vec least_error_k(const LeaveOneOut& criterion, Vec ols_rss, Mask wanted) {
  const Grid<Vec> grid(criterion.s.lam_min(), criterion.s.lam_max());
  const Vec first = kSearchTolerance * criterion.s.lam_min();
  Search search(criterion);
  const LeaveOneOut::Sums at_first = criterion.sums(first);
  search.begin(first, criterion.slope(at_first));
  Vec least = at_first.squares;
  for (Vec k = first; any(wanted);) {
    const Vec next = max(grid.after(k), grid.low * 0.05);  // the slope is linear below that
    const LeaveOneOut::Sums sums = criterion.sums(next);
    const Vec slope = criterion.slope(sums);
    search.advance(k, next, slope);
    k = next;
    least = min(least, sums.squares);
    wanted = wanted & (k < grid.end) & ~((slope > 0.0) & (ols_rss + criterion.added_squares(k) > least));
  }
  if (any(search.waiting())) refine(search);
  search.end(first);
  return search.minima.best.k;
}

// Writes √w · [X − mean, 1, y − mean] for each row, and zeros up to `count`.
void centre_lane_rows(const LaneProblems& problems, const LaneRows& rows, Index count, Vec* out) {
  const Index n = rows.rows, p = rows.predictors;
  const Vec* const values = as_vectors(rows.x.data);
  Vec* const offset = as_vectors(problems.work);
  for (Index j = 0; j <= p; ++j)
    offset[j] =
        as_vectors(problems.centre)[j] - as_vectors(problems.shift)[j] + as_vectors(problems.remainder)[j];
  for (Index i = 0; i < n; ++i, out += p + 2) {
    const Vec root = out[p] = rows.weights ? sqrt(as_vectors(rows.weights)[i]) : Vec(1.0);
    const auto centred = [&](Vec value, Index j) {
      return select(root > 0.0, (value - offset[j]) * root, Vec(0.0));
    };
    for (Index j = 0; j < p; ++j) out[j] = centred(values[i * rows.x.row_step + j * rows.x.column_step], j);
    out[p + 1] = centred(values[n * p + i], p);
  }
  for (Index entry = 0; entry < (count - n) * (p + 2); ++entry) out[entry] = 0.0;
}

void leave_one_out_lanes(const LaneProblems& problems, const Spectra& spectra, const LaneRows& given,
                         double* values, double* k) {
  constexpr Index kRows = kRowsTogether;
  const Index p = problems.predictors, count = (given.rows + kRows - 1) / kRows * kRows;
  centre_lane_rows(problems, given, count, as_vectors(values));
  const LaneSpectra s{spectra, 0};
  Vec *const signal = as_vectors(problems.work), *const scratch = signal + p, *const map = scratch + 4 * p;
  Mask sound = load(problems.excess) <= 1.0;
  for (Index c = 0; c < p; ++c) {
    const Vec length = sqrt(s.lam(c));
    signal[c] = length * s.alpha(c);
    for (Index j = 0; j < p; ++j) {
      const Vec loading = s.at(spectra.loadings, j * spectra.predictor_step + c * spectra.component_step);
      map[c * p + j] = select(sound, loading / (length * as_vectors(problems.norm)[j]), Vec(0.0));
    }
  }
  const Vec share = problems.intercept ? 1.0 / as_vectors(problems.products)[p * (p + 2) + p] : Vec(0.0);
  Vec least_slack = 1.0;
  for (Index first = 0; first < count; first += kRows) {
    const auto row = [=](Index i) { return as_vectors(values) + (first + i) * (p + 2); };
    Vec slack[kRows], residual[kRows];
    unrolled<kRows>(
        [&](Index i) { slack[i] = 1.0 - squared(row(i)[p]) * share, residual[i] = row(i)[p + 1]; });
    for (Index j = 0; j < p; ++j) unrolled<kRows>([&](Index i) { scratch[j * kRows + i] = row(i)[j]; });
    for (Index c = 0; c < p; ++c) {
      Vec u[kRows];
      unrolled<kRows>([&](Index i) { u[i] = 0.0; });
      for (Index j = 0; j < p; ++j)
        unrolled<kRows>([&](Index i) { u[i] = fma(scratch[j * kRows + i], map[c * p + j], u[i]); });
      unrolled<kRows>([&](Index i) {
        row(i)[c] = u[i];
        slack[i] = fnma(u[i], u[i], slack[i]), residual[i] = fnma(u[i], signal[c], residual[i]);
      });
    }
    unrolled<kRows>([&](Index i) {
      sound = sound & (slack[i] >= kLeastLaneSlack);
      row(i)[p] = select(sound, slack[i], Vec(1.0));
      row(i)[p + 1] = select(sound, residual[i], Vec(1.0));
      least_slack = min(least_slack, row(i)[p]);
    });
  }
  store(problems.excess, select(sound, load(problems.excess), Vec(kInfinity)));

  // The poles are at minus the eigenvalues of Z'Z without a row, which are at least λ_min times its slack.
  Vec poles[] = {s.lam_max(), s.lam_min() * least_slack};
  const Spectra range{.rank = 2,
                      .predictors = 2,
                      .width = kLanes,
                      .used = kLanes,
                      .unpenalized = 0,
                      .lam = as_numbers(poles)};
  const LaneSpectra scanned{range, 0};
  const LeaveOneOut criterion{scanned, p, count, as_vectors(spectra.lam), signal, as_vectors(values),
                              scratch};
  store(k, least_error_k(criterion, s.rss(), sound));
}

}  // namespace
}  // namespace ridgekit::RIDGEKIT_LEVEL
