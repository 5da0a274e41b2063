// Stochastic Lanczos quadrature (Ubaru, Chen and Saad). A criterion needs two kinds of sum over the spectrum.
// Those in y, such as the RSS, come from the Gauss rule that starts at y. Traces, such as edf, are the mean
// of z'f(G)z over probes z of random signs (Hutchinson), and come from the probes' rules. The nodes of all
// the rules make up a Spectrum, on which k is chosen as on any other.
#include "select/estimated_k.hpp"

#include <random>

#include "reduce/forms.hpp"
#include "reduce/lanczos.hpp"
#include "reduce/weak_components.hpp"
#include "select/select_k.hpp"

namespace ridgekit {
namespace {

// y's noise is itself like one probe, so r probes add at most about 1 / r to the variance of the chosen k.
// That variance falls as the system grows, so there are only enough probes to hold this many signs.
constexpr Index kSigns = 40'000, kMostProbes = 15;
// The rules have settled when a fifth more steps change k, and the sums at a quarter of k, by less than
// these.
constexpr double kSettledK = 0.05, kSettledSums = 0.01, kGrowth = 1.2;
constexpr Index kFirstSteps = 12, kMostSteps = 3000;
// Wide data with up to this many rows get their exact spectrum, from a product with each axis.
constexpr Index kMostExactRows = 2000;
// The least k that is chosen, in the operator's unit. Conjugate gradients could not vouch for a smaller one.
constexpr double kLeastTallK = 1e-6, kLeastWideK = 1e-10;
// But y may depend on a tiny component. So that limit falls until it adds less than this share to the RSS.
constexpr double kHarmlessShare = 1e-3;
// For tall data, Z'y = (G + k₀) b₀, where b₀ is the solution at a pilot k₀. The rule starts from b₀, and has
// its weights multiplied by (node + k₀)². Its error then shrinks with (k − k₀)², which matters where a few
// long columns would take up most of the steps. These are the first k₀ and the limit of the second, either
// way from the operator's unit, and b₀'s accuracy.
constexpr double kFirstPilot = 0.25, kFarthestPilot = 1e3, kPilotError = 1e-5;
// Beyond this ratio in G's diagonal, rounding in the largest entries would hide the typical ones.
constexpr double kMostSpread = 1e10;

struct Component {
  double lam, count;
  Index target;  // whose sum of squares it explains
  double explained;
};

// An estimated spectrum, with a target for each RSS. A probe's nodes count, and y's explain.
Spectrum spectrum_of(std::vector<Component> components, Vector rss) {
  std::ranges::sort(components, std::greater(), &Component::lam);
  Spectrum spectrum{.lam = {},
                    .vectors = {},
                    .alpha = Matrix(std::ssize(components), std::ssize(rss)),
                    .rss = std::move(rss),
                    .error = kInfinity,
                    .estimated = true};
  for (const auto& [lam, count, target, explained] : components) {
    spectrum.alpha[spectrum.rank()][target] = std::sqrt(explained / lam);
    spectrum.lam.push_back(lam);
    spectrum.counts.push_back(count);
  }
  return spectrum;
}

// The recurrences from each target, less its weak components, and then from each probe.
class Quadrature {
 public:
  Quadrature(SparseOperator& z, std::span<const WeakComponent> weak, Vector pilots)
      : z_(&z),
        weak_(weak),
        targets_(z.basis.targets),
        pilots_(std::move(pilots)),
        weak_shares_(targets_, std::ssize(weak)) {
    const Index wanted = std::min(ceil_divide(kSigns, z.order()), kMostProbes);
    probes_ = round_up(targets_ + wanted, Pair::kLanes) - targets_;
    std::mt19937_64 random;  // its default seed, and its every output, are fixed by the standard
    for (Index first = 0; first < targets_ + probes_; first += Pair::kLanes) {
      Buffer<Pair> starts(z.order());
      for (Index lane = 0; lane < Pair::kLanes; ++lane) {
        const Vector start = first + lane < targets_ ? start_of(first + lane, z.basis) : probe(random);
        for (Index i = 0; i < z.order(); ++i) starts[i].lane[lane] = start[i];
      }
      runs_.emplace_back(z, std::move(starts));
    }
  }

  void step() {
    for (Lanczos& run : runs_) run.step();
  }

  // The probes' nodes, with counts that total the order of G less its known null space.
  std::vector<Component> eigenvalues() const {
    std::vector<Component> components;
    const Index free = z_->is_wide ? z_->distinct_rows() - z_->basis.unpenalized() : z_->order();
    for (Index probe = 0; probe < probes_; ++probe) {
      const auto [nodes, weights] = rule(targets_ + probe);
      const double share = static_cast<double>(free) / static_cast<double>(probes_) /
                           std::reduce(weights.begin(), weights.end());
      for (Index i = 0; i < std::ssize(nodes) && !is_null(nodes, i); ++i)
        components.push_back({nodes[i] * z_->unit, weights[i] * share, 0, 0});
    }
    return components;
  }

  // Adds target t's nodes, as those of target `place`, and returns the RSS that they leave.
  double explain(Index t, Index place, std::vector<Component>& components) const {
    const auto [nodes, weights] = rule(t);
    double left = 1;
    for (Index i = 0; i < std::ssize(nodes) && !is_null(nodes, i); ++i) {
      if (!z_->is_wide && nodes[i] < kLeastTallK) break;  // b₀'s own error would be magnified
      const double explained = weights[i] * (z_->is_wide ? 1 : square(nodes[i] + pilots_[t]) / nodes[i]);
      components.push_back({nodes[i] * z_->unit, 0, place, explained * totals_[t]});
      left -= explained;
    }
    for (Index c = 0; c < std::ssize(weak_); ++c) {
      components.push_back({weak_[c].lam * z_->unit, 0, place, weak_shares_[t][c] * totals_[t]});
      left -= weak_shares_[t][c];
    }
    return left > kPromisedError ? left * totals_[t] : 0;
  }

 private:
  static bool is_null(const Vector& nodes, Index i) {
    return nodes[i] <= kClearOfRounding * kEpsilon * nodes[0];
  }

  GaussRule rule(Index vector) const { return runs_[vector / Pair::kLanes].rule(vector % Pair::kLanes); }

  // For y at unit length. Copies whose y agree count once, or they would look like an exact fit.
  Vector start_of(Index t, Basis& basis) {
    Vector y = z_->target(t);
    const double total = totals_.emplace_back(dot(y, y));
    for (double& value : y) value *= total > 0 ? 1 / std::sqrt(total) : 0;
    for (Index c = 0; c < std::ssize(weak_); ++c) {
      const double part = dot(y, weak_[c].rows);
      add_multiple(y, -part, weak_[c].rows);
      weak_shares_[t][c] = square(part);
    }
    if (!z_->is_wide) return solve_iteratively(*z_, std::move(y), pilots_[t], kPilotError, [](double) {});
    z_->confine(y);
    if (z_->distinct_rows() < basis.rows && dot(y, y) >= 1 - kPromisedError) {
      basis.distinct_rows.resize(targets_, basis.sample_size);
      basis.distinct_rows[t] = static_cast<double>(z_->distinct_rows());
    }
    return y;
  }

  Vector probe(std::mt19937_64& random) const {
    Vector signs(z_->order());
    for (double& sign : signs) sign = random() >> 63 ? 1 : -1;
    if (z_->is_wide) z_->confine(signs);
    return signs;
  }

  const SparseOperator* z_;
  std::span<const WeakComponent> weak_;
  Index targets_, probes_;
  Vector pilots_;       // k₀
  Vector totals_;       // y'y
  Matrix weak_shares_;  // of y'y, per target and weak component
  std::vector<Lanczos> runs_;
};

// A choice of k, and the sums by which it is judged to have settled.
struct Trial {
  double k;
  Spectrum spectrum;

  // The penalised RSS, over all its targets, and edf.
  std::pair<double, double> sums(double at) const {
    double penalised = std::reduce(spectrum.rss.begin(), spectrum.rss.end()), edf = 0;
    for (Index c = 0; c < spectrum.rank(); ++c) {
      const double lam = spectrum.lam[c], kept = lam / (lam + at);
      edf += spectrum.counts[c] * kept;
      for (Index t = 0; t < spectrum.alpha.columns(); ++t)
        penalised += at * kept * square(spectrum.alpha[c][t]);
    }
    return {penalised, edf};
  }

  // Small eigenvalues are resolved last, so the sums are compared below k, and below the typical eigenvalue.
  bool agrees_with(const Trial& earlier, double unit) const {
    const auto is_near = [](double a, double b, double share) {
      return a == b || std::abs(a - b) <= share * std::min(a, b);
    };
    const double at = std::min(k, unit) / 4;
    const auto now = sums(at), before = earlier.sums(at);
    return is_near(k, earlier.k, kSettledK) && is_near(now.first, before.first, kSettledSums) &&
           is_near(now.second, before.second, kSettledSums);
  }
};

double least_k(const SparseOperator& z) { return z.unit * (z.is_wide ? kLeastWideK : kLeastTallK); }

// Whether shrinking by k leaves every target's RSS nearly as it is.
bool is_harmless(double k, const Spectrum& spectrum) {
  for (Index t = 0; t < spectrum.alpha.columns(); ++t) {
    double added = 0, total = 0;
    for (Index c = 0; c < spectrum.rank(); ++c) {
      const double lam = spectrum.lam[c], explained = lam * square(spectrum.alpha[c][t]);
      added += explained * square(k / (lam + k)), total += explained;
    }
    if (added > kHarmlessShare * spectrum.rss[t] + kPromisedError * total) return false;
  }
  return true;
}

// The criterion's k, or the limit if that is larger.
double limited_k(double chosen, const SparseOperator& z, const Spectrum& spectrum) {
  double limit = least_k(z);
  while (!z.is_wide && limit > chosen && !is_harmless(limit, spectrum)) limit /= 10;
  return std::max(chosen, limit);
}

EstimatedK by_quadrature(const Choice& choice, SparseOperator& z, bool shared_k, const Report& report) {
  const Index m = z.basis.targets, together = shared_k ? m : 1;
  std::vector<Trial> trials(m / together);
  const std::vector<WeakComponent> weak = weak_components(z);
  Quadrature quadrature(z, weak, Vector(m, kFirstPilot));
  bool has_pilots = z.is_wide;
  for (Index steps = 0, wanted = kFirstSteps; wanted <= kMostSteps;
       wanted = static_cast<Index>(std::ceil(kGrowth * static_cast<double>(wanted)))) {
    for (; steps < wanted; ++steps) {
      quadrature.step();
      report(static_cast<double>(steps) / static_cast<double>(steps + 50));  // the end is not known
    }
    const std::vector<Component> eigenvalues = quadrature.eigenvalues();
    bool settled = wanted > kFirstSteps;
    Vector ks, unexplained;
    for (Trial& earlier : trials) {
      checkpoint();
      Buffer<Index> targets(together);
      std::iota(targets.begin(), targets.end(), std::ssize(ks));
      std::vector<Component> components = eigenvalues;
      Vector rss(together);
      for (Index i = 0; i < together; ++i) rss[i] = quadrature.explain(targets[i], i, components);
      unexplained.insert(unexplained.end(), rss.begin(), rss.end());
      Trial trial{0, spectrum_of(std::move(components), std::move(rss))};
      const Selected selected =
          select_k(choice, of_targets(z.basis, targets), trial.spectrum, {.shared_k = shared_k});
      ks.insert(ks.end(), together, trial.k = limited_k(selected.k[0], z, trial.spectrum));
      settled = settled && trial.agrees_with(earlier, z.unit);
      earlier = std::move(trial);
    }
    if (!std::exchange(has_pilots, true)) {  // start again, with the first rough choices as the pilots
      for (double& k : ks) k = std::clamp(k / z.unit, 1 / kFarthestPilot, kFarthestPilot);
      quadrature = Quadrature(z, weak, ks);
      steps = 0;
    }
    if (!settled) continue;
    Spectrum counted = spectrum_of(eigenvalues, {0.0});
    return {std::move(ks), std::move(counted.lam), std::move(counted.counts), std::move(unexplained)};
  }
  fail(Status::no_convergence, "the estimate of the criterion did not converge in ", kMostSteps,
       " steps, since the columns are too nearly dependent; give k as a number");
}

EstimatedK by_exact_spectrum(const Choice& choice, const SparseOperator& z, bool shared_k,
                             const Report& report) {
  const Basis& basis = z.basis;
  const Index n = z.order();
  Dual dual;
  Buffer<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  dual.system = z.system_at(rows, report);
  scale_rows(dual.system, [&](Index) { return z.unit; });
  dual.right = Matrix(n, basis.targets);
  for (Index t = 0; t < basis.targets; ++t) {
    const Vector y = z.target(t);
    for (Index i = 0; i < n; ++i) dual.right[i][t] = y[i];
  }
  const double trace = z.unit * std::reduce(z.diagonal.begin(), z.diagonal.end());
  Spectrum spectrum =
      decompose_dual(basis, {std::move(dual), kMostImplicitlyCancelled * kEpsilon * trace}, Detail::values)
          .spectrum;
  // The unpenalised terms and the copies are still among these rows, and leave rounding as a residual.
  for (Index t = 0; t < basis.targets; ++t) {
    if (spectrum.rss[t] <= square(kNegligibleResidual) * basis.total_squares(t)) spectrum.rss[t] = 0;
  }
  Vector ks = select_k(choice, basis, spectrum, {.shared_k = shared_k}).k;
  for (double& k : ks) k = std::max(k, least_k(z));
  return {std::move(ks), spectrum.lam, Vector(spectrum.rank(), 1.0), spectrum.rss};
}

}  // namespace

bool can_estimate(const Choice& choice) {
  const Method method = choice.method();
  return method == Method::automatic || method == Method::aicc || method == Method::gcv ||
         method == Method::reml;
}

EstimatedK estimate_k(const Choice& choice, SparseOperator& z, bool shared_k, const Report& report) {
  if (z.basis.order() == 0) return {Vector(z.basis.targets, kInfinity), {}, {}, Vector(z.basis.targets, 0.0)};
  if (std::ranges::max(z.diagonal) > kMostSpread)
    fail(Status::no_convergence, "the iterative solver cannot choose k, since some ",
         z.is_wide ? "rows" : "columns", " are over ", std::sqrt(kMostSpread),
         " times as long as most; rescale them, or give k as a number");
  if (z.is_wide && z.order() <= kMostExactRows) return by_exact_spectrum(choice, z, shared_k, report);
  return by_quadrature(choice, z, shared_k, report);
}

}  // namespace ridgekit
