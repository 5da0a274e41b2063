#include "fit/iterative.hpp"

#include "model/row_count.hpp"
#include "model/terms.hpp"
#include "reduce/conjugate_gradients.hpp"
#include "runtime/memory.hpp"
#include "select/estimated_k.hpp"
#include "select/select_k.hpp"

namespace ridgekit {
namespace {

// Up to this order the direct route takes a second at most, and is worth it for its inference.
constexpr Index kModestOrder = 2000;
// But if wide data are ill conditioned, it holds them whole. So they must have few cells, or few zeros.
constexpr double kModestCells = 1e7;
// The most columns that may be unpenalised or recoded, since they take dense matrices of that order.
constexpr Index kMostDenseColumns = 4000;

bool is_modest(const Data& data) {
  const Index n = data.size(), p = data.x.columns;
  if (n > p) return p <= kModestOrder;
  return n <= kModestOrder && (static_cast<double>(n * p) <= kModestCells || !is_mostly_zeros(data.x));
}

// Why this route cannot serve; empty if it can.
std::string obstacle(const Data& data, const Choice& choice, const FitOptions& options) {
  if (!data.x.sparse) return "the iterative solver is for a sparse X, and this one is dense";
  if (choice.method() == Method::given) {
    if ((choice.ks().empty() ? choice.parameter() : std::ranges::min(choice.ks())) == 0)
      return "the iterative solver needs a k above 0, to bound its error";
  } else if (!can_estimate(choice)) {
    return "the iterative solver takes a number for k, or chooses it by auto, aicc, gcv or reml";
  }
  if (options.penalty) check_penalty(*options.penalty, data.x.columns);
  if (const Index count = options.penalty ? count_dense_columns(scaling_of(options), data.x.columns) : 0;
      count > kMostDenseColumns)
    return message("the iterative solver takes at most ", kMostDenseColumns,
                   " columns that are unpenalised or recoded, got ", count);
  return {};
}

// Reports a stage of the work as the stretch from `from` to `to` of the whole.
Report stage(const FitOptions& options, double from, double to) {
  return [=, progress = options.progress](double share) {
    if (progress) (*progress)(from + std::clamp(share, 0.0, 1.0) * (to - from));
  };
}

// A safeguard against weak components that the estimate of k has missed, and whose part of y it took for
// noise. Least squares would then leave far less noise than the fit does: a tenth less, and four standard
// errors. It also does if rare columns have noisier rows, but then the estimate has seen that. So what the
// estimate left `unexplained` must exceed its RSS too, by a tenth of the fit's. `rss` is that of the targets
// from `first` on that share a k. Wide data need none, since there Lanczos starts from y itself, and meets a
// component in proportion to y's part in it.
void check_noise(const SparseOperator& z, Index first, std::span<const double> rss, double edf,
                 const Vector& unexplained) {
  const Basis& basis = z.basis;
  const double copies = basis.distinct_rows.empty() ? 0 : basis.sample_size - basis.distinct_rows[first];
  const double free_rows = basis.free_rows() - copies, dof = free_rows - static_cast<double>(z.columns());
  if (z.is_wide || dof < 1) return;
  double least = 0, foreseen = 0;
  for (Index t = first; t < first + std::ssize(rss); ++t) {
    const Vector y = z.target(t);
    least += least_rss_found(z, y) + kSixDigits * dot(y, y);
    foreseen += unexplained[t];
  }
  const double total = std::reduce(rss.begin(), rss.end()), noise = total / (free_rows - edf);
  if (foreseen - least < 0.1 * total) return;
  if (least / dof >= 0.9 * std::exp(-4 * std::sqrt(2 / dof)) * noise) return;
  fail(Status::no_convergence,
       "the iterative solver cannot choose k, since y depends on a tiny difference between ",
       "columns, as with a measurement that hardly varies within a category; centre that, or give k as a "
       "number");
}

Fit solve_each_target(const Data& data, const Choice& choice, const FitOptions& options) {
  // Each step makes and drops long vectors, and fresh pages cost more than a pass over them.
  detail::Pool pool;
  const PoolScope reuse(pool);
  const Scaling scaling = scaling_of(options);
  SparseOperator z(data, scaling);
  Basis& basis = z.basis;
  const Index p = basis.predictors, m = basis.targets;
  basis.distinct_rows = count_distinct_rows(data, scaling.unpenalized());
  const double tuning = choice.method() == Method::given ? 0 : 0.8;  // its share of the time
  auto [ks, lam, counts, unexplained] =
      tuning > 0 ? estimate_k(choice, z, options.shared_k, stage(options, 0, tuning))
                 : EstimatedK{select_k(choice, basis, {}).k, {}, {}, {}};
  Fit fit;
  fit.coef = Matrix(m, p);
  fit.effects = basis.absorbed > 0 ? Matrix(m, data.levels.count) : Matrix();
  Vector rss(m);
  for (Index t = 0; t < m; ++t) {
    const double each = (1 - tuning) / static_cast<double>(m), start = tuning + each * static_cast<double>(t);
    const Vector b = solve_iteratively(z, z.target(t), ks[t] / z.unit, kPromisedError,
                                       stage(options, start, start + each));
    rss[t] = z.finish(b, t, fit.coef[t], fit.effects[t]);
    fit.intercept.push_back(
        intercept_of<double>(basis.centre.data(), basis.remainder.data(), p + t, fit.coef[t], p));
  }
  const Index together = options.shared_k ? m : 1;
  for (Index t = 0; t < m && tuning > 0; t += together) {
    double edf = 0;
    for (Index c = 0; c < std::ssize(lam); ++c) edf += counts[c] * lam[c] / (lam[c] + ks[t]);
    check_noise(z, t, std::span(rss).subspan(t, together), edf, unexplained);
  }
  fit.k = std::move(ks);
  fit.route.form = Route::Form::iterative;
  fit.basis = std::move(basis);
  Matrix alpha(std::ssize(lam), m);
  fit.spectrum = {std::move(lam),   {}, std::move(alpha), std::move(rss), kInfinity, 0, true,
                  std::move(counts)};
  return fit;
}

}  // namespace

bool takes_iterative_route(const Data& data, const Choice& choice, const FitOptions& options) {
  if (options.solver != Solver::automatic) return options.solver == Solver::iterative;
  if (!data.x.sparse || is_modest(data)) return false;
  return !can_reduce(data) || obstacle(data, choice, options).empty();
}

std::optional<Fit> fit_iteratively(const Data& data, const Choice& choice, const FitOptions& options) {
  check_tables(data);
  require(data.y.columns > 0, "a fit needs a y");
  if (data.size() == 0) fail(Status::too_few_rows, "there are no rows to fit");
  if (const std::string cause = obstacle(data, choice, options); !cause.empty()) {
    require(options.solver == Solver::automatic, cause);
    fail(Status::too_large, "a sparse X of ", data.size(), " rows and ", data.x.columns,
         " columns is too large to decompose, and ", cause);
  }
  try {
    return solve_each_target(data, choice, options);
  } catch (const Error& error) {
    if (error.status() == Status::no_convergence && options.solver == Solver::automatic && can_reduce(data))
      return {};
    throw;
  }
}

}  // namespace ridgekit
