// Student's t distribution.
#include "fit/student.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>
#include <numbers>

namespace ridgekit::testing {
namespace {

TEST_CASE("the critical t matches mpmath's incomplete beta function") {
  const double cases[][3] = {{0.05, 0.95, 1.1958337585475155e+25}, {0.7, 0.5, 1.2003307434574066},
                             {3.3, 0.95, 3.0248744618408074},      {9.25, 0.001, 0.001287582917988812},
                             {30, 0.999, 3.6459586350420214},      {199.5, 0.95, 1.9719263079015248},
                             {200.5, 0.95, 1.971866290304378},     {1e+09, 0.99, 2.575829308465448}};
  for (const auto& [dof, level, expected] : cases) {
    CHECK(std::abs(critical_t(dof, level) / expected - 1) < 1e-10);
  }
}

TEST_CASE("the critical t matches the closed forms for one and two degrees of freedom") {
  for (const double level : {1e-9, 0.3, 0.9, 0.99}) {
    CHECK(std::abs(critical_t(1, level) / std::tan(std::numbers::pi / 2 * level) - 1) < 1e-10);
    CHECK(std::abs(critical_t(2, level) / (level * std::sqrt(2 / (1 - level * level))) - 1) < 1e-10);
  }
}

TEST_CASE("the search for the critical t ends at the extremes") {
  CHECK(std::isnan(critical_t(0, 0.95)));
  CHECK(std::isinf(critical_t(1e-14, 0.95)));
  CHECK(std::isinf(critical_t(1e-3, 0.95)));
  for (const double dof : {0.5, 8.0, 150.0, 1e12}) {
    const double t = critical_t(dof, std::nextafter(1.0, 0.0));
    CHECK((t > 7 && std::isfinite(t)));
  }
}

}  // namespace
}  // namespace ridgekit::testing
