#include "batch/predict_items.hpp"

#include <numeric>

#include "linalg/dense.hpp"
#include "runtime/message.hpp"
#include "runtime/threads.hpp"

namespace ridgekit {

void predict_items(const Table& x, std::span<const Index> items, std::span<const double> intercepts,
                   std::span<const double> coef, double* predictions, const Execution& execution) {
  const ExecutionScope scope(execution);
  const Index p = x.columns, size = std::min(x.rows, block_rows(p)), known = std::ssize(intercepts);
  require(std::ssize(items) == x.rows && std::ssize(coef) == known * p, "the rows do not match the fits");
  const int parts = threads_for(32.0 * static_cast<double>(x.rows * (p + 8)));
  team(parts, [&](int part) {
    Matrix block = Matrix::uninitialized(size, p);
    for_blocks(x.rows, size, part, parts, [&](Index first, Index count) {
      linalg_kernels().load(x, {.first = first, .count = count}, nullptr, block[0], block.stride());
      for (Index i = 0; i < count; ++i) {
        const Index item = items[first + i];
        require(item < known, "there is no item ", item);
        predictions[first + i] =
            item < 0 ? kNaN
                     : std::transform_reduce(block[i], block[i] + p, &coef[item * p], intercepts[item]);
      }
    });
  });
}

}  // namespace ridgekit
