// A design from a sparse table that is too large to reduce. Its Hessian is never formed: each Newton step is
// solved by Jacobi-preconditioned conjugate gradients, from products with X (the truncated Newton method).
#include <cmath>

#include "glm/design.hpp"
#include "model/row_count.hpp"
#include "model/terms.hpp"
#include "reduce/conjugate_steps.hpp"
#include "reduce/sparse_operator.hpp"

namespace ridgekit {
namespace {

constexpr Index kMostProducts = 20'000;
constexpr Index kVeryWide = 3;  // columns per row

// The operator would project out the unpenalised columns, but only for the caller's weights. So it gets them
// as plain penalised ones, and their penalty is dropped here.
Penalty with_all_penalized(const Scaling& scaling) {
  if (!scaling.penalty) return {};
  Penalty penalty = *scaling.penalty;
  const auto is_free = [&](Index j) { return penalty_factor(scaling, j) == 0; };
  std::erase_if(penalty.recodings, [&](const Recoding& recoding) {
    return std::ranges::all_of(recoding.columns, is_free) && std::ranges::all_of(recoding.whole, is_free);
  });
  for (Index j = 0; j < std::ssize(penalty.factors); ++j) {
    if (penalty.factors[j] > 0) continue;
    penalty.factors[j] = 1;
    if (j < std::ssize(penalty.scale_groups)) penalty.scale_groups[j] = -1;
  }
  return penalty;
}

// An operator that does project them out refuses dependent ones, whatever the weights. That takes a product
// with X for each, so very many go unchecked.
void check_unpenalized(const Data& data, const Scaling& scaling) {
  constexpr Index kMostChecked = 1000;
  if (scaling.penalty && std::ranges::count(scaling.penalty->factors, 0.0) > 0 &&
      count_dense_columns(scaling, data.x.columns) <= kMostChecked) {
    const SparseOperator projected(data, scaling);
  }
}

class IterativeDesign final : public SingleDesign {
 public:
  IterativeDesign(const Data& data, const Scaling& scaling, const std::function<void(double)>* progress)
      : data_(data),
        penalty_(with_all_penalized(scaling)),
        z_(data_, {scaling.scale, scaling.intercept, nullptr, &penalty_}),
        roots_(present_rows(data).weights),
        progress_(progress) {
    for (double& root : roots_) root = std::sqrt(root);
    is_iterative = true;
    cheap_hessians = true;
    basis = z_.basis;
    basis.distinct_rows = count_distinct_rows(data, scaling.unpenalized());
    order = z_.columns() + basis.intercept;
    size = z_.column_lengths();
    for (Index c = 0; c < z_.columns(); ++c) {
      const Index j = z_.predictor_in(c);
      const bool is_free = penalty_factor(scaling, j) == 0;
      if (is_free) basis.mixing.unpenalized.push_back(j);
      penalty.push_back(is_free ? 0 : 1 / z_.unit);
      size[c] /= std::sqrt(basis.weight);
    }
    if (basis.intercept) penalty.push_back(0), size.push_back(1);
  }

  // The Hessian is kept as the rows' curvatures.
  MoveSums linearize(GlmResponses& responses, const Vector& point, Vector& gradient,
                     Matrix* hessian) const override {
    constexpr double kTypicalPasses = 30;
    ++passes_;
    if (progress_) (*progress_)(passes_ / (passes_ + kTypicalPasses));
    Vector scores = times(point);
    scores.resize(responses.y.size(), 0.0);
    *hessian = Matrix(1, std::ssize(scores));
    MoveSums sums;
    glm_kernels().linearize(responses.run(), scores.data(), (*hessian)[0], responses.eta.data(), sums);
    gradient = transposed_times(std::move(scores));
    return sums;
  }

  void solve(const Matrix& hessian, const Vector& diagonal, Vector& right, double tolerance) const override {
    const double* const curvatures = hessian[0];
    const Vector jacobi = jacobi_factors(curvatures, diagonal);
    const auto precondition = [&](Vector v) {
      std::ranges::transform(v, jacobi, v.begin(), std::multiplies());
      return v;
    };
    ConjugateSteps steps(std::move(right));
    double squares = steps.aim(precondition(steps.residual));
    const double enough = square(tolerance) * squares;
    for (Index products = 0; squares > enough; ++products) {
      Vector rows = times(steps.direction);
      for (Index i = 0; i < std::ssize(rows); ++i) rows[i] *= curvatures[i];
      Vector image = transposed_times(std::move(rows));
      for (Index j = 0; j < order; ++j) image[j] += diagonal[j] * steps.direction[j];
      if (steps.advance(image) == 0 || products == kMostProducts) return right.assign(order, kNaN);
      squares = steps.aim(precondition(steps.residual));
    }
    right = std::move(steps.x);
  }

  LinearPredictor linear_predictor(const Vector& point) const override {
    const Index p = basis.predictors;
    LinearPredictor linear{Vector(p, 0.0), Vector(basis.centre.begin(), basis.centre.begin() + p)};
    z_.finish({point.begin(), point.begin() + z_.columns()}, 0, linear.coef.data(), nullptr);
    if (basis.intercept)
      linear.at_centre = point.back() - std::transform_reduce(linear.coef.begin(), linear.coef.end(),
                                                              basis.remainder.begin(), 0.0);
    return linear;
  }

  void leverages(const Matrix&, const Vector&, Vector&) const override { refuse(); }
  PerLane<> log_determinant(const Matrix&, const Vector&) const override { refuse(); }
  Vector inverse_diagonal(const Matrix&, const Vector&) const override { refuse(); }
  Vector variances(const Matrix&) const override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    fail(Status::too_large, "the iterative solver has no Hessian to invert");
  }

  // Roughly 1 / Hⱼⱼ. Counts can give one column's rows a million times the curvature of another's. But for
  // wide data p − n eigenvalues are exactly k, and unequal factors would spread them. So there all columns
  // get the mean curvature. For very wide data, only one that is longer than a typical row, of length 1, is
  // scaled.
  Vector jacobi_factors(const double* curvatures, const Vector& diagonal) const {
    const Index rows = std::ssize(roots_);
    const double total = std::reduce(curvatures, curvatures + rows);
    double least = 0;
    for (Index i = 0; i < rows && order > kVeryWide * rows; ++i)
      least = std::max(least, curvatures[i] / square(roots_[i]));
    Vector factors = z_.is_wide ? Vector() : z_.column_squares(curvatures);
    factors.resize(order, 0.0);
    for (Index j = 0; j < order; ++j) {
      const double own = factors[j] > 0 ? factors[j] : total * square(size[j]);
      factors[j] = 1 / (penalty[j] > 0 ? std::max(own, least) + diagonal[j] : own);
    }
    return factors;
  }

  // The operator's rows carry √w, and A's do not.
  Vector times(const Vector& c) const {
    Vector rows = z_.times(Vector(c.begin(), c.begin() + z_.columns()));
    const double intercept = basis.intercept ? c.back() : 0;
    for (Index i = 0; i < std::ssize(roots_); ++i) rows[i] = rows[i] / roots_[i] + intercept;
    return rows;
  }

  Vector transposed_times(Vector rows) const {
    rows.resize(roots_.size());
    const double total = std::reduce(rows.begin(), rows.end());
    for (Index i = 0; i < std::ssize(roots_); ++i) rows[i] /= roots_[i];
    Vector c = z_.transposed_times(std::move(rows));
    if (basis.intercept) c.push_back(total);
    return c;
  }

  Data data_;
  Penalty penalty_;
  SparseOperator z_;
  Vector roots_;
  const std::function<void(double)>* progress_;
  mutable double passes_ = 0;
};

}  // namespace

std::unique_ptr<SingleDesign> iterative_design(const Data& data, const Scaling& scaling,
                                               const std::function<void(double)>* progress) {
  check_tables(data);
  if (scaling.penalty) check_penalty(*scaling.penalty, data.x.columns);
  check_unpenalized(data, scaling);
  return std::make_unique<IterativeDesign>(data, scaling, progress);
}

}  // namespace ridgekit
