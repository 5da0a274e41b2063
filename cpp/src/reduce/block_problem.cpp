#include "reduce/block_problem.hpp"

#include "reduce/forms.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {
namespace {

// With Z' = ST for a sparse S, and M marking the members, their products are T'(S'MS)T.
Matrix sparse_kernel(const Dual& dual, std::span<const Index> members) {
  Vector marks(dual.spread->rows(), 0.0);
  for (const Index column : members) marks[column] = 1;
  Matrix inner = cross_products(*dual.spread, marks);
  fill_lower_triangle(inner);
  const Matrix &t = *dual.transposed, right = product(inner, t);
  const Index n = dual.system.rows();
  Matrix kernel(n, n);
  multiply({n, n, t.rows(), columns_of(t), rows_of(right), into(kernel), Update::add, true});
  return kernel;
}

// The same from the columns themselves, which are gathered a stretch at a time.
Matrix gathered_kernel(const Dual& dual, std::span<const Index> members) {
  constexpr Index kStretch = 1024;
  const Matrix& z = *dual.transposed;
  const Index n = dual.system.rows();
  Matrix kernel(n, n), columns(std::min(kStretch, std::ssize(members)), n);
  for_blocks(std::ssize(members), kStretch, 0, 1, [&](Index first, Index count) {
    for (Index i = 0; i < count; ++i) {
      const Index j = members[first + i];
      std::copy_n(dual.spread ? product(*dual.spread, z, j, 1)[0] : z[j], n, columns[i]);
    }
    multiply({n, n, count, columns_of(columns), rows_of(columns), into(kernel), Update::add, true});
  });
  return kernel;
}

// Z_g Z_g', for the columns of Z that are in one block. The sparse way pays if they far outnumber T's rows,
// and T is about square.
Matrix kernel_of(const Dual& dual, std::span<const Index> members) {
  const Index width = dual.transposed->rows();
  const bool is_sparse = dual.spread && std::ssize(members) > 4 * width && width <= 2 * dual.system.rows();
  Matrix kernel = is_sparse ? sparse_kernel(dual, members) : gathered_kernel(dual, members);
  fill_lower_triangle(kernel);
  return kernel;
}

Gram of_targets(const Gram& gram, std::span<const Index> targets) {
  return {gram.system,
          gather_columns(gram.right, targets),
          gram.ols.empty() ? Matrix() : gather_columns(gram.ols, targets),
          gather(gram.rss, targets),
          gram.rss_at,
          gather(gram.totals, targets),
          gram.looks_singular,
          gram.nullity};
}

Factor of_targets(const Factor& factor, Index order, std::span<const Index> targets) {
  const Index start = padded(order);
  Matrix rows(factor.rows.rows(), start + std::ssize(targets));
  for (Index i = 0; i < rows.rows(); ++i) {
    std::copy_n(factor.rows[i], order, rows[i]);
    std::ranges::transform(targets, rows[i] + start, [&](Index t) { return factor.rows[i][start + t]; });
  }
  return {std::move(rows), gather(factor.rss, targets), factor.triangular, factor.full_rank};
}

}  // namespace

BlockProblem::BlockProblem(Problem problem, std::span<const Index> labels, Index blocks)
    : base(std::move(problem)), traces(blocks, 0.0), labels_(labels) {
  for (Index i = 0; i < base.basis.order(); ++i) traces[block_of(i)] += square(base.basis.length[i]);
  const Dual* dual = std::get_if<Dual>(&base.reduction.form);
  constexpr Index kMostNumbers = Index{1} << 31;
  if (const Index n = dual ? dual->system.rows() : 0; blocks * n * n > kMostNumbers)
    fail(Status::too_large, "wide data need an n × n matrix for each block, and ", blocks, " blocks of ", n,
         " rows would take over 2³¹ numbers");
  if (!dual) return;
  std::vector<Buffer<Index>> members(blocks);
  for (Index i = 0; i < base.basis.order(); ++i) members[block_of(i)].push_back(i);
  for (const Buffer<Index>& each : members) kernels.push_back(kernel_of(*dual, each));
}

BlockProblem::Restated BlockProblem::at(std::span<const double> ratios,
                                        std::span<const Index> targets) const {
  Restated result{
      std::make_unique<Penalty>(base.asked.penalty ? *base.asked.penalty : Penalty()),
      {of_targets(base.basis, targets), {{}, base.reduction.rounding, base.reduction.least}, base.asked}};
  auto& [basis, reduction, asked] = result.problem;
  const auto ratio_of = [&](Index j) {
    return penalty_factor(base.asked, j) > 0 && labels_[j] >= 0 ? ratios[labels_[j]] : 1;
  };
  asked.penalty = result.penalty.get();
  basis.penalized_alike = false;
  result.penalty->factors.resize(basis.predictors, 1.0);
  for (Index j = 0; j < basis.predictors; ++j) result.penalty->factors[j] *= ratio_of(j);
  for (Index i = 0; i < std::ssize(basis.mixing.columns); ++i)
    basis.mixing.divisors[i] *= std::sqrt(ratio_of(basis.mixing.columns[i]));
  Vector scales(basis.order());
  for (Index i = 0; i < basis.order(); ++i)
    basis.length[i] *= scales[i] = 1 / std::sqrt(ratio_of(basis.active[i]));

  // The tall forms are at unit length, so only a dual changes.
  if (const Gram* gram = std::get_if<Gram>(&base.reduction.form)) {
    reduction.form = of_targets(*gram, targets);
  } else if (const Factor* factor = std::get_if<Factor>(&base.reduction.form)) {
    reduction.form = of_targets(*factor, basis.order(), targets);
  } else {
    const Dual& dual = std::get<Dual>(base.reduction.form);
    Vector weights(blocks());
    std::ranges::transform(ratios, weights.begin(), [](double ratio) { return 1 / ratio; });
    reduction.form = Dual{weighted_sum(kernels, weights),
                          gather_columns(dual.right, targets),
                          dual.transposed,
                          std::move(scales),
                          dual.direction,
                          dual.reflections,
                          dual.spread,
                          dual.sparse_rounding * std::ranges::max(weights)};
    judge_dual(reduction, basis.order());
  }
  return result;
}

}  // namespace ridgekit
