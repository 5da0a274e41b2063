// The median, against that of a sorted copy.
#include "runtime/median.hpp"

#include <random>

#include "reference.hpp"

namespace ridgekit::testing {
namespace {

TEST_CASE("the median is right for shuffled, sorted and tied values") {
  std::mt19937 generator(1);
  for (const std::size_t count : {1, 2, 3, 16, 17, 18, 101, 1000, 4097}) {
    for (const unsigned distinct : {1, 2, 7, 1'000'000}) {
      std::vector<double> shuffled(count);
      for (double& value : shuffled) value = static_cast<double>(generator() % distinct);
      std::vector<double> sorted = shuffled;
      std::ranges::sort(sorted);
      std::vector<double> reversed(sorted.rbegin(), sorted.rend());
      const double expected = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
      for (std::vector<double>* values : {&shuffled, &sorted, &reversed}) CHECK(median(*values) == expected);
    }
  }
}

}  // namespace
}  // namespace ridgekit::testing
