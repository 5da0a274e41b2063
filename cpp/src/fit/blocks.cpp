// A k per block: choose each target's ratios between the ks, and fit the targets that share them together.
#include "ridgekit/blocks.hpp"

#include <map>

#include "fit/fitting.hpp"
#include "model/moments.hpp"
#include "model/spectrum.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"
#include "select/block_reml.hpp"
#include "select/block_search.hpp"

namespace ridgekit {
namespace {

// Up to this many targets, REML is solved exactly for each.
constexpr Index kMostExactTargets = 16;
constexpr Index kMostBlocks = 1000;
// Stand-ins for a block's k of 0 and of infinity, as multiples of its trace. They are the limits to rounding,
// and keep its columns penalised, so that they count in edf and in least squares.
constexpr double kNoPenalty = 1e-28, kFullPenalty = 1e16;

Index count_blocks(std::span<const Index> labels, Index predictors) {
  require(std::ssize(labels) == predictors, "X has ", predictors, " columns, but there are ", labels.size(),
          " labels of blocks");
  const Index count = std::max<Index>(std::ranges::max(labels) + 1, 1);
  require(count <= kMostBlocks, "there may be at most ", kMostBlocks, " blocks, got ", count);
  return count;
}

void check_labels(std::span<const Index> labels, const Scaling& scaling) {
  std::map<Index, Index> block_of_group;
  for (Index j = 0; j < std::ssize(labels); ++j) {
    if (penalty_factor(scaling, j) == 0) continue;
    require(labels[j] >= 0 || penalty_factor(scaling, j) == kInfinity, "column ", j,
            " is penalised, but is in no block");
    const Index group = scaling.penalty && j < std::ssize(scaling.penalty->scale_groups)
                            ? scaling.penalty->scale_groups[j]
                            : -1;
    require(group < 0 || block_of_group.try_emplace(group, labels[j]).first->second == labels[j],
            "the columns of a category must be in one block, unlike column ", j);
  }
}

// Writes a row of ks as ratios to the least, which it returns.
double as_ratios(const BlockProblem& problem, std::span<const double> ks, double* ratios) {
  std::fill_n(ratios, ks.size(), 1.0);
  if (std::ranges::min(ks) == std::ranges::max(ks)) return ks[0];
  const auto bounded = [&](Index g) {
    return std::clamp(ks[g], kNoPenalty * problem.traces[g], kFullPenalty * problem.traces[g]);
  };
  double least = kInfinity;
  for (Index g = 0; g < problem.blocks(); ++g)
    least = problem.traces[g] > 0 ? std::min(least, bounded(g)) : least;
  for (Index g = 0; g < problem.blocks(); ++g) ratios[g] = problem.traces[g] > 0 ? bounded(g) / least : 1;
  return least;
}

BlockChoice given_choice(const BlockProblem& problem, std::span<const double> ks) {
  const Index m = problem.base.basis.targets, blocks = problem.blocks();
  require(std::ssize(ks) == m * blocks, "k has ", ks.size(), " numbers, but there are ", m, " targets and ",
          blocks, " blocks");
  for (const double k : ks) require(k >= 0, "a block's k must be 0 or more, got ", k);
  BlockChoice chosen{Matrix(m, blocks), Vector(m), {}};
  for (Index t = 0; t < m; ++t)
    chosen.k[t] = as_ratios(problem, ks.subspan(t * blocks, blocks), chosen.ratios[t]);
  return chosen;
}

BlockChoice exact_choice(const BlockProblem& problem, const Blocks& blocks) {
  const Index m = problem.base.basis.targets;
  BlockChoice chosen{Matrix(m, problem.blocks()), Vector(m), {}};
  for (Index t = 0; t < m; ++t) {
    const BlockReml found = block_reml(problem, t);
    chosen.k[t] = as_ratios(problem, found.k, chosen.ratios[t]);
    if (!found.has_noise) {  // the fit may be exact, or its rows tied, which only a spectrum shows
      const auto [penalty, restated] = problem.at(chosen.ratios_of(t), {&t, 1});
      const Spectrum spectrum = decompose(restated.basis, restated.reduction, Detail::rough).spectrum;
      chosen.k[t] = select_k(Choice("reml"), restated.basis, spectrum).k[0];
    }
    if (blocks.progress) blocks.progress(t + 1, m);
  }
  return chosen;
}

// At a common k of 0 or infinity, the blocks' ks no longer show their ratios. So those become 1, except where
// they choose among the solutions that interpolate wide data. There k becomes a negligible share of the mean
// eigenvalue.
void settle_limits(const BlockProblem& problem, BlockChoice& chosen) {
  for (Index t = 0; t < chosen.ratios.rows(); ++t) {
    double& k = chosen.k[t];
    if (k == 0 && problem.base.basis.total_squares(t) == 0) k = kInfinity;
    if (k == 0 && !problem.kernels.empty()) {
      for (Index g = 0; g < problem.blocks(); ++g)
        k += kPromisedError * problem.traces[g] / (chosen.ratios[t][g] * problem.base.basis.free_rows());
    } else if (k == 0 || k == kInfinity) {
      std::fill_n(chosen.ratios[t], problem.blocks(), 1.0);
    }
  }
}

double tuned_k(const BlockProblem& problem, const BlockChoice& chosen, Index target, Index block) {
  const double k = chosen.ratios[target][block] * chosen.k[target];
  return k < kFullPenalty / 2 * problem.traces[block] ? k : kInfinity;
}

// A part, as yet without its fit, for each set of ratios.
std::vector<BlockFit::Part> group_by_ratios(const BlockChoice& chosen) {
  std::vector<BlockFit::Part> parts;
  std::map<Vector, Index> part_of;
  for (Index t = 0; t < chosen.ratios.rows(); ++t) {
    const std::span ratios = chosen.ratios_of(t);
    const auto [entry, is_new] = part_of.try_emplace(Vector(ratios.begin(), ratios.end()), std::ssize(parts));
    if (is_new) parts.emplace_back();
    parts[entry->second].targets.push_back(t);
  }
  return parts;
}

// The stand-in for infinity leaves their coefficients at rounding, and not at 0.
void clear_blocks_at_infinity(const Scaling& scaling, std::span<const Index> labels, const Matrix& k,
                              BlockFit::Part& part) {
  for (Index j = 0; j < std::ssize(labels); ++j) {
    if (labels[j] < 0 || penalty_factor(scaling, j) == 0) continue;
    for (Index i = 0; i < std::ssize(part.targets); ++i) {
      if (k[part.targets[i]][labels[j]] == kInfinity) part.fit.coef[i][j] = 0;
    }
  }
}

// Views some columns of a table. `columns` keeps what the view points to.
Table gather_columns(const Table& table, std::span<const Index> chosen, std::vector<Column>& columns) {
  for (const Index j : chosen) {
    const Table one = some_columns(table, j);
    columns.push_back(one.separate ? *one.separate : Column{one.data, one.row_stride, one.type});
  }
  return Table::of_columns(columns, table.rows);
}

Fit fit_part(const BlockProblem& problem, const BlockChoice& chosen, const Buffer<Index>& targets,
             const Data* data) {
  auto [penalty, restated] = problem.at(chosen.ratios_of(targets[0]), targets);
  std::vector<Column> columns;
  Data own = data ? *data : Data{};
  if (data) own.y = gather_columns(data->y, targets, columns);
  const Vector ks = gather(chosen.k, targets);
  const auto [least, most] = std::ranges::minmax(ks);
  const Choice choice = least == most ? Choice(least) : Choice(std::span<const double>(ks));
  meet(restated, demand_of(choice), &own);
  return fit_problem(std::move(restated), choice, &own);
}

// `data` is null if the rows are gone.
BlockFit fit_posed(Problem base, const Data* data, const Blocks& blocks, const Choice& choice,
                   const FitOptions& options) {
  const Index m = base.basis.targets, count = count_blocks(blocks.labels, base.basis.predictors);
  require(m > 0, "a fit needs a y");
  check_labels(blocks.labels, base.asked);
  const bool given = !blocks.k.empty();
  const Choice criterion = given || choice.method() == Method::automatic ? Choice("reml") : choice;
  const Method method = criterion.method();
  require(method == Method::reml || method == Method::gcv || method == Method::aicc || criterion.needs_rows(),
          "blocks are tuned by auto, reml, gcv, aicc, loo or cv");
  const bool exact = method == Method::reml && m <= kMostExactTargets && (m == 1 || !options.shared_k);
  if (!given && !exact && std::holds_alternative<Gram>(base.reduction.form))
    meet(base, {Demand::criterion}, data);

  const BlockProblem problem(std::move(base), blocks.labels, count);
  BlockChoice chosen = given   ? given_choice(problem, blocks.k)
                       : exact ? exact_choice(problem, blocks)
                               : search_blocks(problem, criterion, data, tuning_of(options), blocks);
  if (!given) settle_limits(problem, chosen);
  BlockFit result{Matrix(m, count), group_by_ratios(chosen)};
  for (Index t = 0; t < m; ++t) {
    for (Index g = 0; g < count; ++g)
      result.k[t][g] = given ? blocks.k[t * count + g] : tuned_k(problem, chosen, t, g);
  }
  const double order =
      std::min(static_cast<double>(problem.base.basis.order()), problem.base.basis.free_rows());
  parallel_blocks(std::ssize(result.parts), 1, threads_for(10 * order * order * order),
                  [&](Index index, Index) {
                    BlockFit::Part& part = result.parts[index];
                    part.fit = fit_part(problem, chosen, part.targets, data);
                    if (criterion.needs_rows()) part.fit.cv_error = gather(chosen.value, part.targets);
                    clear_blocks_at_infinity(problem.base.asked, blocks.labels, result.k, part);
                  });
  return result;
}

// The least that any k could need. It leaves wide data as a dual.
constexpr Demand kCheapest{Demand::solution, kInfinity};

}  // namespace

BlockFit fit_blocks(const Data& data, const Blocks& blocks, const Choice& choice, const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  return fit_posed(pose(data, scaling_of(options), kCheapest), &data, blocks, choice, options);
}

BlockFit fit_blocks(const Moments& moments, const Blocks& blocks, const Choice& choice,
                    const FitOptions& options) {
  const ExecutionScope scope(options.execution);
  if (blocks.k.empty()) check_available(choice, false);
  if (moments.keeps_rows()) return fit_blocks(KeptRows(moments).data(), blocks, choice, options);
  return fit_posed(pose(moments, scaling_of(options)), nullptr, blocks, choice, options);
}

// With b = E(f ∘ α̂): edf_g sums E²f over the block's columns, and its fitted values times ŷ are b_g'(Z'Zb)_g.
BlockFigures block_figures(const Model& model, std::span<const Index> labels) {
  const Basis& basis = model.basis;
  const Spectrum& spectrum = model.spectrum;
  require(spectrum.has_vectors(), "this needs the eigenvectors, so use model_of() and not brief_model_of()");
  const Index count = count_blocks(labels, basis.predictors), estimates = model.estimates();
  Matrix weighted = model.kept;
  scale_rows(weighted, [&](Index c) { return spectrum.lam[c]; });
  Matrix edf(basis.order(), estimates);
  for_eigenvectors(spectrum, [&](Index first, const Matrix& columns) {
    const Matrix squares = squared_entries(columns);
    if (!squares.empty())
      multiply({edf.rows(), estimates, squares.columns(), rows_of(squares), rows_of(model.kept, first),
                into(edf), Update::add});
  });
  const Matrix coef = shrink(spectrum, model.kept), with_fitted = shrink(spectrum, weighted);
  BlockFigures result{Matrix(estimates, count), Matrix(estimates, count)};
  for (Index i = 0; i < basis.order() && spectrum.rank() > 0; ++i) {
    const Index g = labels[basis.active[i]];
    require(g >= 0, "column ", basis.active[i], " is penalised, but is in no block");
    for (Index e = 0; e < estimates; ++e)
      result.edf[e][g] += edf[i][e], result.share[e][g] += coef[i][e] * with_fitted[i][e];
  }
  for (Index e = 0; e < estimates; ++e) {
    for (Index g = 0; g < count; ++g) {
      if (result.edf[e][g] < 2 / kFullPenalty) result.edf[e][g] = result.share[e][g] = 0;
    }
  }
  scale_rows(result.share, [&](Index e) {
    const double total = std::reduce(result.share[e], result.share[e] + count);
    return total > 0 ? 1 / total : 0;
  });
  return result;
}

}  // namespace ridgekit
