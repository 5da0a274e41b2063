#include "simulation/design.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "linalg/cholesky.hpp"
#include "reduce/reduce.hpp"
#include "rows/rows.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "simulation/kernels.hpp"

namespace ridgekit {
namespace {

constexpr double kNoParameters[2] = {};

Matrix covariance(const Scenario& scenario, const Experiment& experiment) {
  const Index p = scenario.p;
  Matrix sigma(p, p);
  if (experiment.design == Design::covariance) {
    linalg_kernels().load(experiment.matrix, {.count = p}, nullptr, sigma[0], sigma.stride());
    for (Index i = 0; i < p; ++i) {
      for (Index j = 0; j <= i; ++j) {
        require(std::abs(sigma[i][j] - sigma[j][i]) <= 1e-10 * std::sqrt(std::abs(sigma[i][i] * sigma[j][j])),
                "the covariance matrix must be finite and symmetric, but is not at row ", i, ", column ", j);
      }
    }
    return sigma;
  }
  const bool mixes =
      experiment.design == Design::mcdonald_galarneau || experiment.design == Design::shared_column;
  const double rho = mixes ? square(scenario.rho) : scenario.rho;
  for (Index i = 0; i < p; ++i) {
    sigma[i][i] = 1;
    for (Index j = i + 1; j < p; ++j)
      sigma[i][j] = experiment.design == Design::ar1 ? sigma[i][j - 1] * rho : rho;
  }
  if (experiment.design == Design::shared_column) {
    // x_j = √(1 − ρ²) z_j + ρ z_p for every j ≤ p, so the last predictor is a multiple of z_p.
    const double multiple = std::sqrt(1 - rho) + scenario.rho;
    for (Index i = 0; i < p; ++i) sigma[i][p - 1] = multiple * (i < p - 1 ? scenario.rho : multiple);
  }
  return sigma;
}

Index leverage_points(Index n, const Experiment& experiment) {
  return rows_in_share(experiment.leverage.share, n, "leverage points");
}

Matrix draw_rows(Index n, const Experiment& experiment, const Matrix& factor, std::uint64_t key) {
  const Index p = factor.rows(), width = std::min<Index>(padded(n), 256);
  Matrix x = Matrix::uninitialized(n, p);
  Vector normals(p * width);
  for_blocks(n, width, 0, 1, [&](Index first, Index count) {
    simulation_kernels().draw(Law::normal, kNoParameters,
                              {key, kDesignStream, static_cast<std::uint64_t>(first), width}, p,
                              normals.data());
    multiply({count, p, p, {normals.data(), 1, width}, rows_of(factor), into(x, first)});
  });
  const Index moved = leverage_points(n, experiment);
  for (Index j = 0; moved > 0 && j < p; ++j) {
    double variance = 0;
    for (Index i = 0; i <= j; ++i) variance += square(factor[i][j]);
    for (Index i = 0; i < moved; ++i) x[i][j] += experiment.leverage.distance * std::sqrt(variance);
  }
  return x;
}

// Sets β, its coordinates α = E'β, and what those leave out.
void set_truth(Setting& setting, const Experiment& experiment, const Draws& draws) {
  const Matrix& vectors = setting.spectrum.vectors;
  const Index p = vectors.rows(), rank = setting.spectrum.rank();
  Vector& alpha = setting.truth = Vector(rank, 0.0);
  Vector& beta = setting.beta = Vector(p, 1.0);
  if (experiment.direction == Direction::top || experiment.direction == Direction::bottom) {
    const Index c = experiment.direction == Direction::top ? 0 : rank - 1;
    alpha[c] = 1;
    for (Index j = 0; j < p; ++j) beta[j] = vectors[j][c];
    return;
  }
  const Vector drawn = draw_betas(experiment, p, draws);
  for (Index j = 0; j < p; ++j) {
    beta[j] = drawn[j * draws.width];
    for (Index c = 0; c < rank; ++c) alpha[c] += vectors[j][c] * beta[j];
  }
  if (rank == p) return;
  for (Index j = 0; j < p; ++j)
    setting.unseen.push_back(beta[j] - std::inner_product(alpha.begin(), alpha.end(), vectors[j], 0.0));
}

Matrix projected_rows(const Data& data, const Setting& setting) {
  const Index n = data.size(), rank = setting.spectrum.rank(), size = std::min(n, block_rows(data.x.columns));
  const TableRows source(data, setting.basis, setting.spectrum);
  Projection block = source.blank(size);
  Matrix rows(n, rank + 1), scratch;
  for_blocks(n, size, 0, 1, [&](Index first, Index count) {
    source.project(first, count, block, scratch);
    for (Index i = 0; i < count; ++i) {
      std::copy_n(block.u[i], rank, rows[first + i]);
      rows[first + i][rank] = std::sqrt(block.share[i]);
    }
  });
  return rows;
}

// u' Σ u / λ for each component. For AR(1), the sum over earlier rows follows a recurrence.
Vector noise_of(const Setting& setting, const ErrorLaw& errors) {
  const Index rank = setting.spectrum.rank();
  const bool uneven = !setting.row_sd.empty();
  Vector noise(rank, errors.inflation(setting.basis.rows));
  if (uneven || errors.autocorrelation != 0) {
    Vector earlier(rank, 0.0);
    std::ranges::fill(noise, 0.0);
    for (Index i = 0; i < setting.rows.rows(); ++i) {
      for (Index c = 0; c < rank; ++c) {
        const double u = setting.rows[i][c] * (uneven ? setting.row_sd[i] : 1);
        noise[c] += u * (u + 2 * earlier[c]);
        earlier[c] = errors.autocorrelation * (earlier[c] + u);
      }
    }
  }
  for (Index c = 0; c < rank; ++c) noise[c] /= setting.spectrum.lam[c];
  return noise;
}

Matrix scaled_rows(const Data& data, const Basis& basis) {
  Matrix z(data.size(), basis.predictors);
  linalg_kernels().load(data.x, {.count = z.rows()}, basis.centre.data(), z[0], z.stride());
  const Vector divisors = basis.divisors();
  for (Index i = 0; i < z.rows(); ++i) {
    for (Index j = 0; j < z.columns(); ++j) z[i][j] /= divisors[j];
  }
  return z;
}

void check_contamination(Index n, const Experiment& experiment) {
  const auto [share, distance] = experiment.leverage;
  require(share >= 0 && share <= 0.5, "leverage is a share of the rows, from 0 to 0.5; got ", share);
  require(distance > 0 && distance <= 1e6, "the leverage distance must be positive and at most 1e6, got ",
          distance);
  require(share == 0 || experiment.design != Design::given,
          "a given X is used as it stands, so it takes no leverage points; move its rows yourself");
  const ErrorLaw errors(experiment.errors);
  require(leverage_points(n, experiment) > 0 || errors.spread != ErrorLaw::Spread::leverage_points,
          "errors='", experiment.errors, "' needs leverage points; set leverage to their share");
  rows_in_share(errors.outliers.share, n, "outliers");
}

}  // namespace

std::uint64_t mix_key(std::uint64_t key, std::uint64_t value) {
  const std::uint32_t counter[4] = {static_cast<std::uint32_t>(value),
                                    static_cast<std::uint32_t>(value >> 32), 0, ~0u};
  std::uint32_t words[4];
  simulation_kernels().philox(key, counter, words);
  return std::uint64_t{words[0]} << 32 | words[1];
}

std::uint64_t design_key(const Scenario& scenario, const Experiment& experiment) {
  const bool has_rho = experiment.design != Design::covariance && experiment.design != Design::given;
  std::uint64_t key = mix_key(experiment.seed, static_cast<std::uint64_t>(scenario.n));
  key = mix_key(key, static_cast<std::uint64_t>(scenario.p));
  return mix_key(key, has_rho ? std::bit_cast<std::uint64_t>(scenario.rho + 0.0) : 0);
}

void check_scenario(const Scenario& scenario, const Experiment& experiment) {
  const auto [n, p, rho, sigma2, intercept] = scenario;
  require(p >= 1, "p must be at least 1, got ", p);
  if (p > kMaxOrder || n > kMaxDesignSize / p) {
    fail(Status::too_large, "a design of n = ", n, " and p = ", p, " is too large: p may be at most ",
         kMaxOrder, " and n × p at most ", kMaxDesignSize);
  }
  if (n < 3) fail(Status::too_few_rows, "too few rows: a simulation needs n of at least 3, got ", n);
  check_contamination(n, experiment);
  require(sigma2 >= 1e-100 && sigma2 <= 1e100,
          "sigma2 must be positive and finite (from 1e-100 to 1e100), got ", sigma2);
  const Table& matrix = experiment.matrix;
  if (experiment.design == Design::given) {
    require(matrix.rows == n && matrix.columns == p, "X is ", matrix.rows, " × ", matrix.columns,
            ", but n is ", n, " and p is ", p);
    require(!experiment.redraw, "a given X cannot be redrawn; give its covariance as the design");
  } else if (experiment.design == Design::covariance) {
    require(matrix.rows == p && matrix.columns == p, "the covariance matrix is ", matrix.rows, " × ",
            matrix.columns, ", but p is ", p);
  } else {
    const double least =
        experiment.design == Design::equicorrelated && p > 2 ? -1 / static_cast<double>(p - 1) : -1;
    require(rho > least && rho < 1, "rho must lie strictly between ", least, " and 1 for p = ", p, ", got ",
            rho);
  }
  if (experiment.direction != Direction::given) return;
  require(std::ssize(experiment.beta) == p, "beta has ", experiment.beta.size(), " entries, but p is ", p);
  for (const double entry : experiment.beta)
    require(std::abs(entry) <= 1e50, "beta must be finite and at most 1e50 in size, got ", entry);
}

Matrix covariance_factor(const Scenario& scenario, const Experiment& experiment) {
  if (experiment.design == Design::given) return {};
  Matrix factor = covariance(scenario, experiment);
  cholesky(factor);
  for (Index i = 0; i < scenario.p; ++i) {
    require(factor[i][i] > 0, "the predictors' covariance matrix is not positive definite");
    std::fill_n(factor[i], i, 0.0);
  }
  return factor;
}

Axes Setting::axes() const { return {rows_of(spectrum.vectors), {beta.data(), 1, 0}, false, unseen}; }

Vector draw_betas(const Experiment& experiment, Index p, const Draws& draws) {
  const Index width = draws.width;
  Vector betas(p * width, 1 / std::sqrt(static_cast<double>(p)));
  for (Index j = 0; j < p && experiment.direction == Direction::given; ++j)
    std::fill_n(&betas[j * width], width, experiment.beta[j]);
  if (experiment.direction != Direction::random) return betas;
  simulation_kernels().draw(Law::normal, kNoParameters, draws, p, betas.data());
  Vector squares(width, 0.0);
  linalg_kernels().add_squares(betas.data(), p, 0, width, width, squares.data());
  for (Index lane = 0; lane < width; ++lane) {
    for (Index j = 0; j < p; ++j) betas[j * width + lane] /= std::sqrt(squares[lane]);
  }
  return betas;
}

Setting setting_of(const Table& x, const Scenario& scenario, const Experiment& experiment,
                   const ErrorLaw& errors, const Draws& betas, bool with_rows) {
  const Data data{x};
  Problem problem = reduce(data, {experiment.scale});
  Setting setting;
  setting.spectrum = decompose(problem.basis, problem.reduction, Detail::vectors).spectrum;
  setting.basis = std::move(problem.basis);
  if (setting.spectrum.rank() < rank_of(scenario) || setting.basis.order() < scenario.p) {
    fail(Status::dependent_columns,
         "a simulation needs X of full rank, but it has constant or linearly dependent columns",
         scenario.p < scenario.n ? "" : ", or dependent rows", ": its rank is ", setting.spectrum.rank(),
         " of ", rank_of(scenario));
  }
  set_truth(setting, experiment, betas);
  if (with_rows) setting.rows = projected_rows(data, setting);
  if (experiment.family || !experiment.competitors.empty()) setting.z = scaled_rows(data, setting.basis);
  setting.row_sd = errors.row_sds(data, setting.basis, leverage_points(scenario.n, experiment));
  setting.noise = noise_of(setting, errors);
  return setting;
}

Setting draw_setting(const Scenario& scenario, const Experiment& experiment, const ErrorLaw& errors,
                     const Matrix& factor, std::uint64_t key, bool with_rows) {
  const Matrix x = factor.empty() ? Matrix() : draw_rows(scenario.n, experiment, factor, key);
  return setting_of(factor.empty() ? experiment.matrix : view(x), scenario, experiment, errors,
                    {key, kBetaStream, 0, kPadding}, with_rows);
}

Matrix draw_design(const Scenario& scenario, const Experiment& experiment) {
  const ExecutionScope scope(experiment.execution);
  check_scenario(scenario, experiment);
  require(experiment.design != Design::given, "a given X is not drawn");
  return draw_rows(scenario.n, experiment, covariance_factor(scenario, experiment),
                   design_key(scenario, experiment));
}

}  // namespace ridgekit
