#include "by_hand.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace {

// N and P may be Eigen::Dynamic. The storage is on the stack either way.
template <class S, int N, int P>
class Ridge {
  static constexpr int kRows = S::kRows, kColumns = S::kColumns;
  using Sample = typename S::Sample;
  using Estimate = typename S::Estimate;
  using Vector = Eigen::Matrix<double, P, 1, Eigen::ColMajor, kColumns, 1>;
  using Array = Eigen::Array<double, P, 1, Eigen::ColMajor, kColumns, 1>;
  using Square = Eigen::Matrix<double, P, P, Eigen::ColMajor, kColumns, kColumns>;
  using Rows = Eigen::Matrix<double, N, P, Eigen::RowMajor, kRows, kColumns>;
  using Response = Eigen::Matrix<double, N, 1, Eigen::ColMajor, kRows, 1>;

 public:
  // Sums row by row, which at this size is faster than Eigen's matrix product.
  Ridge(const Sample& sample, int rows, int columns) : n_(rows), p_(columns) {
    const Eigen::Map<const Rows> x(sample.x.data(), rows, columns);
    const Eigen::Map<const Response> y(sample.y.data(), rows);
    x_mean_.setZero(columns);
    for (Eigen::Index i = 0; i < x.rows(); ++i) x_mean_ += x.row(i).transpose();
    x_mean_ /= n_;
    y_mean_ = y.mean();
    total_ = (y.array() - y_mean_).square().sum();
    Square gram = Square::Zero(columns, columns);
    Vector right = Vector::Zero(columns);
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      const Vector row = x.row(i).transpose() - x_mean_;
      gram.noalias() += row.lazyProduct(row.transpose());
      right += (y[i] - y_mean_) * row;
    }
    inverse_sd_ = ((n_ - 1) / gram.diagonal().array()).sqrt();
    gram_ = inverse_sd_.asDiagonal() * gram * inverse_sd_.asDiagonal();
    right_ = right.cwiseProduct(inverse_sd_);
  }

  Estimate given(double k) const {
    Square system = gram_;
    system.diagonal().array() += k;
    return finish(k, system.llt().solve(right_));
  }

  // Needs only the length of the OLS estimate, so no eigenvectors.
  Estimate hkb() const {
    const Vector ols = gram_.llt().solve(right_);
    return given(p_ * (total_ - ols.dot(right_)) / (n_ - 1 - p_) / ols.squaredNorm());
  }

  Estimate kibria_gm() const {
    return by_spectrum([&](const Array&, const Array& alpha, double rss) {
      return rss / (n_ - 1 - p_) / std::pow(alpha.square().prod(), 1 / p_);
    });
  }

  // The smaller of AICc's k and the largest k whose REML value is within 1 of its minimum.
  Estimate automatic() const {
    return by_spectrum([&](const Array& lam, const Array& alpha, double rss) {
      const Array signal = lam * alpha.square();
      const auto aicc = [&](double log_k) {
        const double k = std::exp(log_k);
        const Array lost = k / (lam + k);
        const double used = p_ - lost.sum() + 1;
        return std::log(rss + (lost.square() * signal).sum()) + 2 * (used + 1) / (n_ - used - 2);
      };
      const auto reml = [&](double log_k) {
        const double k = std::exp(log_k);
        const Array lost = k / (lam + k);
        return (n_ - 1) * std::log(rss + (lost * signal).sum()) - std::log(lost.prod());
      };
      const double low = std::log(lam.minCoeff() / 1e3), high = std::log(lam.maxCoeff() * 1e3);
      const double by_aicc = minimize(aicc, low, high), by_reml = minimize(reml, low, high);
      const double level = reml(by_reml) + 1;
      if (by_aicc <= by_reml || reml(by_aicc) <= level) return std::exp(by_aicc);
      return std::exp(crossing([&](double log_k) { return reml(log_k) - level; }, by_reml, by_aicc));
    });
  }

 private:
  // A scan in steps of a factor e in k, then parabolas through ever closer points.
  static double minimize(auto f, double low, double high) {
    double best = low, least = f(low);
    for (double x = low + 1; x <= high; ++x) {
      if (const double value = f(x); value < least) best = x, least = value;
    }
    for (const double step : {0.5, 0.05, 1e-3}) {
      const double left = f(best - step), right = f(best + step);
      best += std::clamp(step * (left - right) / (2 * (left - 2 * least + right)), -0.5, 0.5);
      least = f(best);
    }
    return best;
  }

  // The Illinois method, for a root between a and b.
  static double crossing(auto f, double a, double b) {
    double at_a = f(a), at_b = f(b);
    while (std::abs(at_b) > 1e-7) {
      const double next = b - at_b * (b - a) / (at_b - at_a), at_next = f(next);
      if (at_next * at_b < 0) {
        a = b, at_a = at_b;
      } else {
        at_a /= 2;
      }
      b = next, at_b = at_next;
    }
    return b;
  }

  Estimate by_spectrum(auto rule) const {
    const Eigen::SelfAdjointEigenSolver<Square> solver(gram_);
    const Array lam = solver.eigenvalues();
    const Array projection = solver.eigenvectors().transpose().lazyProduct(right_);
    const Array alpha = projection / lam;
    const double k = rule(lam, alpha, total_ - (alpha * projection).sum());
    const Vector shrunk = projection / (lam + k);
    return finish(k, solver.eigenvectors().lazyProduct(shrunk));
  }

  Estimate finish(double k, const Vector& scaled) const {
    const Vector coef = scaled.cwiseProduct(inverse_sd_);
    Estimate estimate{k, y_mean_ - coef.dot(x_mean_), {}};
    std::copy(coef.begin(), coef.end(), estimate.coef.begin());
    return estimate;
  }

  double n_, p_, y_mean_, total_;
  Vector x_mean_, inverse_sd_, right_;
  Square gram_;
};

template <class S, class Solver>
typename S::HandWritten using_solver() {
  // Volatile, so that the compiler cannot specialise the run-time version after all.
  static volatile int rows = S::kRows, columns = S::kColumns;
  return {[](const auto& sample, double k) { return Solver(sample, rows, columns).given(k); },
          [](const auto& sample) { return Solver(sample, rows, columns).hkb(); },
          [](const auto& sample) { return Solver(sample, rows, columns).kibria_gm(); },
          [](const auto& sample) { return Solver(sample, rows, columns).automatic(); }};
}

}  // namespace

template <int Rows, int Columns>
auto Shape<Rows, Columns>::sized_at_run_time() -> HandWritten {
  return using_solver<Shape, Ridge<Shape, Eigen::Dynamic, Eigen::Dynamic>>();
}

template <int Rows, int Columns>
auto Shape<Rows, Columns>::sized_at_compile_time() -> HandWritten {
  return using_solver<Shape, Ridge<Shape, Rows, Columns>>();
}

template struct Shape<Smaller::kRows, Smaller::kColumns>;
template struct Shape<Larger::kRows, Larger::kColumns>;
