#include "select/cross_validation.hpp"

#include "linalg/dense.hpp"
#include "rows/row_factor.hpp"
#include "runtime/threads.hpp"
#include "select/holdout.hpp"
#include "select/summed_errors.hpp"

namespace ridgekit {
namespace {

// A fold's fit, and the rows that it is scored on.
struct TrainedFold {
  Data test;
  Basis basis;
  Spectrum spectrum;
  double weight = 0;  // of the test rows
  std::optional<SummedErrors> summed = {};

  Matrix errors(std::span<const double> ks, std::span<const Index> targets) const {
    const Matrix lost = lost_at(spectrum, ks);
    if (auto sums = summed ? summed->at(spectrum, targets, lost) : std::nullopt) return std::move(*sums);
    return holdout_errors({TableRows(test, basis, spectrum), spectrum}, targets, lost).sums;
  }
};

class FoldTrainer {
 public:
  FoldTrainer(const Data& data, const Problem& whole, const SplitRows& split)
      : data_(data),
        split_(split),
        divisors_(whole.basis.divisors()),
        scaling_{whole.basis.scale, whole.basis.intercept, divisors_.data(), whole.asked.penalty, true} {
    // If the sums of all rows were too ill conditioned, so are those of a fold.
    if (split.has_sums() && std::holds_alternative<Factor>(whole.reduction.form))
      factors_ = split.factor_pieces();
  }

  TrainedFold train(Index fold) const {
    const Data test = with_rows(data_, split_.folds()[fold].test);
    if (test.size() == 0) return {};
    Problem problem = reduce_fold(fold);
    Spectrum spectrum = decompose(problem.basis, problem.reduction, Detail::vectors).spectrum;
    TrainedFold trained{test, std::move(problem.basis), std::move(spectrum)};
    // Fewer rows than columns are sooner scored one by one.
    const bool is_tall = test.size() > data_.x.columns;
    if (const auto sums = split_.sums_of(is_tall ? split_.test_pieces(fold) : Buffer<Index>())) {
      trained.weight = sums->products.weight();
      trained.summed = SummedErrors::of(*sums, trained.basis, trained.spectrum);
    } else {
      for (Index i = 0; i < test.size(); ++i) trained.weight += weight_of(data_, test.rows[i]);
    }
    return trained;
  }

 private:
  Problem reduce_fold(Index fold) const {
    const Data train = with_rows(data_, split_.folds()[fold].train);
    const auto refuse = [&](const auto&... more) {
      fail(Status::too_few_rows, "a fold of cv has too few training rows: ", train.size(), more...);
    };
    if (train.size() <= scaling_.unpenalized()) refuse();
    const Buffer<Index> pieces = split_.train_pieces(fold);
    try {
      if (pieces.empty() || !has_more_rows_than(train, data_.x.columns + 1)) return reduce(train, scaling_);
      if (factors_.empty()) return reduce(train, scaling_, {Demand::criterion}, split_.sums_of(pieces).get());
      RowFactor factor(data_.x.columns, data_.y.columns);
      for (const Index piece : pieces) {
        RowFactor spent = factors_[piece];
        merge(factor, spent);
      }
      return reduce(factor, scaling_, static_cast<double>(factor.rows));
    } catch (const Error& error) {
      if (error.status() == Status::too_few_rows) refuse(" leave none beyond the unpenalised terms");
      throw;
    }
  }

  const Data& data_;
  const SplitRows& split_;
  Vector divisors_;
  Scaling scaling_;
  std::vector<RowFactor> factors_;
};

}  // namespace

void cross_validated_k(const Data& data, const Problem& whole, const Tuning& tuning, const TargetGroup& group,
                       Minima minima) {
  const bool copies_count_once = group.count.rows < whole.basis.sample_size;
  std::optional<SplitRows> own;
  const SplitRows& split = tuning.split && !copies_count_once
                               ? *tuning.split
                               : own.emplace(data, tuning.folds, whole.basis.intercept, copies_count_once);
  const FoldTrainer trainer(data, whole, split);
  const Index count = std::ssize(split.folds()), order = whole.basis.order() + 16;
  std::vector<TrainedFold> trained(count);
  // Without sums, each fold shares out its own rows.
  const double operations = split.has_sums() ? 40 * static_cast<double>(count) * std::pow(order, 3) : 0;
  parallel_blocks(count, 1, threads_for(operations),
                  [&](Index fold, Index) { trained[fold] = trainer.train(fold); });
  std::erase_if(trained, [](const TrainedFold& fold) { return fold.test.size() == 0; });

  double nearest = kInfinity, farthest = 0, weight = 0;
  for (const TrainedFold& fold : trained) {
    for (const double lam : fold.spectrum.lam)
      nearest = std::min(nearest, lam), farthest = std::max(farthest, lam);
    weight += fold.weight;
  }
  if (farthest == 0)
    throw UndefinedRule(Status::too_few_rows, "cv needs a fold with test rows, and training rows that vary");
  const auto curves = [&](std::span<const double> at, std::span<const Index> targets, double&) {
    Matrix sums(std::ssize(targets), std::ssize(at));
    for (const TrainedFold& fold : trained) add(sums, fold.errors(at, targets));
    scale_rows(sums, [=](Index) { return weight > 0 ? 1 / weight : 0; });
    return sums;
  };
  minimize_curves(std::ref(curves), group.targets, nearest / 2, farthest, tuning.shared_k, minima);
}

}  // namespace ridgekit
