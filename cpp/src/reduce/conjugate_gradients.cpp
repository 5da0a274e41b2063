// Conjugate gradients on (G + kI) x = c, preconditioned. For tall data
// c = Z'y and b = x. For wide data c = y and b = Z'x.
//
// No eigenvalue of G + kI is below k. So a residual r bounds the error of b: by ‖r‖ / k for tall data, and by
// ‖r‖ max σ / (σ² + k) ≤ ‖r‖ / 2√k for wide. The iteration stops on that bound. Its own residual drifts from
// the true one by rounding, so it is wrapped in iterative refinement against the rows.
#include "reduce/conjugate_gradients.hpp"

#include "reduce/conjugate_steps.hpp"
#include "reduce/preconditioner.hpp"

namespace ridgekit {
namespace {

constexpr Index kMostSteps = 20'000;
constexpr int kMostRounds = 4;  // of refinement

double length_of(const Vector& v) { return std::sqrt(dot(v, v)); }

class ConjugateGradients {
 public:
  ConjugateGradients(const SparseOperator& z, double k, double tolerance, const Report& report)
      : z_(z), k_(k), tolerance_(tolerance), report_(report), preconditioner_(z, k) {}

  // y has unit length.
  Vector solve(const Vector& y) {
    Vector b(z_.columns(), 0.0), x(z_.order(), 0.0), unfitted = y;
    // An error below this is the rounding of y, whatever b is.
    double allowed = kEpsilon / (1 + k_);
    for (int round = 0; round < kMostRounds; ++round) {
      Vector residual = z_.is_wide ? std::move(unfitted) : z_.transposed_times(std::move(unfitted));
      add_multiple(residual, -k_, x);
      if (z_.is_wide) z_.confine(residual);
      if (error_bound(residual) <= allowed) return b;
      Vector step = descend(std::move(residual), allowed);
      add_multiple(x, 1.0, step);
      if (z_.is_wide) step = z_.transposed_times(std::move(step));
      add_multiple(b, 1.0, step);
      allowed = std::max(allowed, tolerance_ * length_of(b));
      // Where rounding keeps the bound from being met, the correction itself measures the error.
      if (length_of(step) <= allowed) return b;
      add_multiple(unfitted = y, -1.0, z_.times(b));
    }
    give_up("rounding keeps it from the promised accuracy");
  }

 private:
  double error_bound(const Vector& residual) const {
    return length_of(residual) / (z_.is_wide ? 2 * std::sqrt(k_) : k_);
  }

  // Solves for `residual` until b's error is a little below what is `allowed`, or below the tolerance.
  Vector descend(Vector residual, double allowed) {
    const double first_bound = error_bound(residual);
    ConjugateSteps steps(std::move(residual));
    Vector fitted(z_.is_wide ? z_.order() : 0, 0.0);  // Gx, since ‖Z'x‖² = x'Gx
    for (; steps_ < kMostSteps; ++steps_) {
      Vector scaled = preconditioner_.times(steps.residual);
      if (z_.is_wide) z_.confine(scaled);
      if (steps.aim(scaled) == 0) return std::move(steps.x);
      const Vector moved = z_.system_times(steps.direction);
      add_multiple(scaled = moved, k_, steps.direction);
      const double distance = steps.advance(scaled);
      if (distance == 0) give_up("rounding has broken it down");
      add_multiple(fitted, distance, moved);
      if (z_.is_wide) z_.confine(steps.residual);

      const double size = std::sqrt(std::abs(dot(steps.x, z_.is_wide ? fitted : steps.x)));
      const double bound = error_bound(steps.residual);
      const double goal = 0.9 * std::max(allowed, tolerance_ * size);
      if (bound <= goal) return std::move(steps.x);
      if (bound < first_bound) report_(std::log(first_bound / bound) / std::log(first_bound / goal));
    }
    give_up(message("it is not done after ", kMostSteps, " steps"));
  }

  [[noreturn]] void give_up(const std::string& cause) const {
    fail(Status::no_convergence, "the iterative solver did not converge: ", cause,
         ". The columns are too nearly dependent for k = ", k_ * z_.unit, "; use a larger k");
  }

  const SparseOperator& z_;
  double k_, tolerance_;
  const Report& report_;
  Preconditioner preconditioner_;
  Index steps_ = 0;
};

}  // namespace

// Each step of conjugate gradients lowers the RSS by its distance times r'M⁻¹r. The loop goes on until that
// product is so small that even a component of length 1e-7 would have shown.
double least_rss_found(const SparseOperator& z, const Vector& y) {
  constexpr Index kSteps = 300;
  constexpr double kTinyK = 1e-14, kLeastProduct = 1e-16;
  const Preconditioner preconditioner(z, kTinyK);
  ConjugateSteps steps(z.transposed_times(y));
  const double total = dot(y, y);
  double rss = total;
  for (Index step = 0; step < kSteps; ++step) {
    const double product = steps.aim(preconditioner.times(steps.residual));
    if (!(product > kLeastProduct * total)) break;
    Vector moved = z.system_times(steps.direction);
    add_multiple(moved, kTinyK, steps.direction);
    const double distance = steps.advance(moved);
    if (distance == 0) break;
    rss -= distance * product;
  }
  return std::max(rss, 0.0);
}

// Past a k that dwarfs every eigenvalue, b only shrinks in proportion.
Vector solve_iteratively(const SparseOperator& z, Vector y, double k, double tolerance,
                         const Report& report) {
  const double size = length_of(y), trace = std::reduce(z.diagonal.begin(), z.diagonal.end());
  if (size == 0 || trace == 0 || k == kInfinity) return Vector(z.columns(), 0.0);
  const double solved_k = std::min(k, kMostK * trace);
  for (double& value : y) value /= size;
  Vector b = ConjugateGradients(z, solved_k, tolerance, report).solve(y);
  for (double& value : b) value *= size * (solved_k / k);
  return b;
}

}  // namespace ridgekit
