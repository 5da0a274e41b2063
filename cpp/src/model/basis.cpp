#include "model/basis.hpp"

#include "linalg/dense.hpp"
#include "runtime/message.hpp"

namespace ridgekit {
namespace {

// squared_offset_ratio(), for a column of Z.
double noise_of(const Basis& basis, Index column) {
  return basis.mixing.columns.empty() ? squared_offset_ratio(basis, basis.active[column])
                                      : basis.mixing.noise[column];
}

Matrix mixed_slopes(const Basis& basis, Matrix on_z) {
  scale_rows(on_z, [&](Index i) { return basis.length[i]; });
  return product(basis.mixing.slopes, on_z);
}

double zero_length_in(const Basis& basis, double squared_ratio) {
  return zero_length(std::sqrt(squared_ratio), static_cast<double>(basis.order()),
                     static_cast<double>(basis.rows));
}

}  // namespace

void begin_basis(Basis& basis, const Scaling& scaling, Index predictors, Index targets, Index rows,
                 double weight) {
  if (rows <= scaling.unpenalized()) {
    fail(Status::too_few_rows, "too few rows: a fit ", scaling.intercept ? "with an intercept " : "",
         "needs ", scaling.unpenalized() + 1, " of positive weight, got ", rows);
  }
  basis.scale = scaling.scale;
  basis.intercept = scaling.intercept;
  basis.predictors = predictors;
  basis.targets = targets;
  basis.rows = rows;
  basis.sample_size = static_cast<double>(rows);
  basis.weight = weight;
  basis.penalized_alike = !scaling.penalty;
  for (Vector* values : {&basis.centre, &basis.remainder, &basis.norm})
    *values = Vector(predictors + targets);
}

// A column's sum of squares is that within the levels plus that between them. A level without rows is put at
// the common mean, so that it has no effect.
void set_levels(Basis& basis, LevelMeans levels, const Vector& within) {
  auto& [means, weights] = levels;
  const Index first =
      std::ranges::find_if(weights, [](double weight) { return weight > 0; }) - weights.begin();
  for (Index j = 0; j < std::ssize(within); ++j) {
    double offset = 0, between = 0;
    for (Index l = 0; l < means.rows(); ++l) offset += weights[l] * (means[l][j] - means[first][j]);
    const double centre = means[first][j] + offset / basis.weight;
    for (Index l = 0; l < means.rows(); ++l) {
      if (weights[l] == 0) means[l][j] = centre;
      between += weights[l] * square(means[l][j] - centre);
    }
    if (!std::isfinite(between))
      fail(Status::not_finite, "the rows hold values that are infinite or too large");
    set_column(basis, j, {centre, 0, within[j] + between});
  }
  basis.absorbed = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  basis.level_means = std::move(means);
  basis.level_weights = std::move(weights);
  basis.penalized_alike = false;
  check_free_rows(basis);
}

void finish_basis(Basis& basis, const Scaling& scaling) {
  basis.active = Buffer<Index>(basis.predictors);
  basis.length = Vector(basis.predictors);
  const double root_of_rows = root_of_centred_rows(basis, scaling);
  // A recoded column may draw on one that is left out, so those go only once the terms are applied.
  const bool keeps_all =
      scaling.penalty && scaling.scale != Scale::none && !scaling.penalty->recodings.empty();
  Index order = 0;
  for (Index j = 0, p = basis.predictors; j < p; ++j) {
    if (!(keeps_all ? basis.norm[j] > 0 : is_used(basis, scaling, j))) continue;
    basis.active[order] = j;
    basis.length[order++] = length_of(root_of_rows, scaling, j, basis.norm[j]);
  }
  basis.active.resize(order);
  basis.length.resize(order);
}

void check_free_rows(const Basis& basis) {
  if (basis.free_rows() > 0) return;
  fail(Status::too_few_rows, "too few rows: ", basis.sample_size, " leave none beyond the ",
       basis.unpenalized(), " unpenalised terms");
}

Vector Basis::divisors() const {
  Vector result(predictors, 0.0);
  for (Index i = 0; i < order(); ++i) result[active[i]] = norm[active[i]] / length[i];
  for (Index i = 0; i < std::ssize(mixing.columns); ++i) result[mixing.columns[i]] = mixing.divisors[i];
  return result;
}

Coefficients unscale(const Basis& basis, const Matrix& scaled) {
  const Index estimates = scaled.columns(), p = basis.predictors;
  const Mixing& mixing = basis.mixing;
  const Matrix mixed = mixing.columns.empty() ? Matrix() : mixed_slopes(basis, scaled);
  Coefficients result{Matrix(estimates, p), Vector(estimates)};
  for (Index e = 0; e < estimates; ++e) {
    const Index t = basis.targets == 1 ? 0 : e;
    double* const slopes = result.coef[e];
    for (Index i = 0; i < basis.order(); ++i) {
      const Index j = basis.active[i];
      slopes[j] = scaled[i][e] * (basis.length[i] / basis.norm[j]) + 0.0;  // never −0
    }
    for (Index i = 0; i < mixed.rows(); ++i)
      slopes[mixing.columns[i]] =
          (mixed[i][e] + mixing.fixed[i][t]) / unit_of(basis, mixing.columns[i]) + 0.0;
    result.intercept[e] = intercept_of<double>(basis.centre.data(), basis.remainder.data(), p + t, slopes, p);
  }
  return result;
}

Matrix level_effects(const Basis& basis, const Matrix& coef) {
  const Index p = basis.predictors, levels = std::ssize(basis.level_weights);
  if (levels == 0) return {};
  Matrix effects(coef.rows(), levels);
  Vector offsets(p + basis.targets);
  for (Index level = 0; level < levels; ++level) {
    std::transform(basis.level_means[level], basis.level_means[level] + offsets.size(), basis.centre.begin(),
                   offsets.begin(), std::minus());
    for (Index t = 0; t < coef.rows(); ++t)
      effects[t][level] = less_slopes<double>(offsets.data(), p + t, coef[t], p);
  }
  return effects;
}

Matrix unit_slopes(const Basis& basis, const Matrix& on_z) {
  Matrix result(basis.predictors, on_z.columns());
  for (Index i = 0; i < basis.order(); ++i) {
    for (Index c = 0; c < on_z.columns(); ++c) result[basis.active[i]][c] = on_z[i][c] * basis.length[i];
  }
  const Matrix mixed = basis.mixing.columns.empty() ? Matrix() : mixed_slopes(basis, on_z);
  for (Index i = 0; i < mixed.rows(); ++i)
    std::copy_n(mixed[i], mixed.columns(), result[basis.mixing.columns[i]]);
  return result;
}

Matrix on_centred_rows(const Basis& basis, const Matrix& on_z) {
  const Mixing& mixing = basis.mixing;
  Matrix result(basis.predictors + 1, on_z.columns());
  double* const ones = result[basis.predictors];
  for (Index i = 0; i < basis.order(); ++i) {
    const Index j = basis.active[i];
    if (std::ranges::binary_search(mixing.columns, j)) continue;
    const double scale = basis.length[i] / basis.norm[j], remainder = basis.remainder[j];
    for (Index c = 0; c < on_z.columns(); ++c) {
      result[j][c] = on_z[i][c] * scale;
      ones[c] -= remainder * result[j][c];
    }
  }
  if (!mixing.columns.empty()) add_mixed(basis, mixed_slopes(basis, on_z), 0, result);
  return result;
}

// Only the rows of the mixed predictors, and the last, are full.
CompressedMatrix on_centred_rows(const Basis& basis, const CompressedMatrix& on_z) {
  const Mixing& mixing = basis.mixing;
  CompressedMatrix result{on_z.width};
  Vector full(on_z.width), ones(on_z.width, 0.0);
  const auto append_all = [&](const Vector& row) {
    for (Index c = 0; c < on_z.width; ++c) result.append(c, row[c]);
  };
  for (Index j = 0, i = 0, mixed = 0; j < basis.predictors; ++j) {
    const bool is_active = i < basis.order() && basis.active[i] == j;
    if (mixed < std::ssize(mixing.columns) && mixing.columns[mixed] == j) {
      std::ranges::fill(full, 0.0);
      for (Index c = 0; c < basis.order(); ++c)
        on_z.add_row(c, mixing.slopes[mixed][c] * basis.length[c] / unit_of(basis, j), full.data());
      append_all(full);
      ++mixed;
    } else if (is_active) {
      for (Index entry = on_z.starts[i]; entry < on_z.starts[i + 1]; ++entry)
        result.append(on_z.columns[entry], on_z.value(entry) * basis.length[i] / basis.norm[j]);
    }
    i += is_active;
    result.end_row();
    result.add_row(j, -basis.remainder[j], ones.data());
  }
  append_all(ones);
  result.end_row();
  return result;
}

Vector squared_reaches(const Basis& basis) {
  const Mixing& mixing = basis.mixing;
  Vector reaches(basis.predictors, 0.0);
  for (Index i = 0; i < basis.order(); ++i) reaches[basis.active[i]] = square(basis.length[i]);
  for (Index i = 0; i < std::ssize(mixing.columns); ++i) {
    double& reach = reaches[mixing.columns[i]] = 0;
    for (Index c = 0; c < basis.order(); ++c) reach += square(mixing.slopes[i][c] * basis.length[c]);
  }
  return reaches;
}

void add_mixed(const Basis& basis, const Matrix& mixed, Index first, Matrix& on_rows) {
  for (Index i = 0; i < mixed.rows(); ++i) {
    const Index j = basis.mixing.columns[i];
    for (Index c = 0; c < mixed.columns(); ++c) {
      const double slope = mixed[i][c] / unit_of(basis, j);
      on_rows[j][first + c] += slope;
      on_rows[basis.predictors][first + c] -= basis.remainder[j] * slope;
    }
  }
}

Basis of_targets(Basis basis, std::span<const Index> targets) {
  const Index p = basis.predictors;
  Buffer<Index> columns(p);
  std::iota(columns.begin(), columns.end(), 0);
  for (const Index t : targets) columns.push_back(p + t);
  for (Vector* values : {&basis.centre, &basis.remainder, &basis.norm}) *values = gather(*values, columns);
  basis.distinct_rows = gather(basis.distinct_rows, targets);
  basis.mixing.fixed = gather_columns(basis.mixing.fixed, targets);
  basis.level_means = gather_columns(basis.level_means, columns);
  basis.targets = std::ssize(targets);
  return basis;
}

double longest_zero(const Basis& basis) {
  double largest = 1;
  for (Index i = 0; i < basis.order(); ++i) largest = std::max(largest, noise_of(basis, i));
  return zero_length_in(basis, largest);
}

bool is_rounding(const Basis& basis, const double* weights, double size, double length) {
  if (!(length > 0)) return true;
  double sum = 0;
  for (Index i = 0; i < basis.order(); ++i) sum += square(weights[i]) * noise_of(basis, i);
  return length <= zero_length_in(basis, sum / square(size));
}

// The residual y − Zb is itself a combination of the columns and y, and is judged as one.
void zero_exact_fits(const Basis& basis, const Matrix& ols, Vector& rss) {
  Vector squares(basis.targets, 0.0), magnified(basis.targets, 0.0);
  for (Index i = 0; i < basis.order(); ++i) {
    const double ratio = noise_of(basis, i);
    for (Index t = 0; t < basis.targets; ++t) {
      squares[t] += square(ols[i][t]);
      magnified[t] += square(ols[i][t]) * ratio;
    }
  }
  for (Index t = 0; t < basis.targets; ++t) {
    const double total = basis.total_squares(t);
    if (total == 0) {
      rss[t] = 0;
      continue;
    }
    const double own_ratio = squared_offset_ratio(basis, basis.predictors + t), size = squares[t] + total;
    const double rounding = size * square(zero_length_in(basis, (magnified[t] + total * own_ratio) / size));
    const double negligible = total * square(std::max(kNegligibleResidual, zero_length_in(basis, own_ratio)));
    if (rss[t] <= std::min(rounding, negligible)) rss[t] = 0;
  }
}

}  // namespace ridgekit
