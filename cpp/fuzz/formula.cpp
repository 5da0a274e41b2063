// Any text must be refused with an Error, or compile to a rule that gives a sound fit or is undefined.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <ridgekit/ridgekit.hpp>

namespace {

using namespace ridgekit;

constexpr Index kRows = 36, kColumns = 10;

void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "expected that %s\n", claim);
  std::abort();
}

// The first `columns` columns of a fixed table, and its last as y.
Data data_of(Index rows, Index columns) {
  static const auto values = [] {
    std::array<double, kRows * kColumns> table;
    for (Index i = 0; i < std::ssize(table); ++i) table[i] = std::sin(static_cast<double>(i * i));
    return table;
  }();
  constexpr Index kStride = kColumns * sizeof(double);
  return {{values.data(), rows, columns, kStride, sizeof(double)},
          {&values[kColumns - 1], rows, 1, kStride, sizeof(double)}};
}

void check_estimate(const Choice& choice, double k, double intercept, const double* coef, Index p) {
  expect(k >= 0 || choice.is_family(), "k is not negative or NaN");
  expect(std::isfinite(intercept) && std::all_of(coef, coef + p, [](double b) { return std::isfinite(b); }),
         "the coefficients are finite");
}

void fit_alone(const Choice& choice, Index rows, Index p) try {
  const Fit result = fit(data_of(rows, p), choice);
  check_estimate(choice, result.k[0], result.intercept[0], result.coef[0], p);
} catch (const UndefinedRule&) {
}

void fit_in_lanes(const Choice& choice) {
  constexpr Index kStride = 4 * kColumns * sizeof(double);
  const Fits fits = fit_batch({data_of(12, 3), 5, kStride, kStride}, choice);
  for (Index i = 0; i < 5; ++i) {
    if (fits.status[i] != Status::ok) continue;
    check_estimate(choice, fits.k[i], fits.intercept[i], &fits.coef[3 * i], 3);
  }
}

std::optional<Choice> compile(std::string_view text) {
  try {
    return Choice(text, /*literal=*/text.size() % 2 == 1);
  } catch (const Error& error) {
    expect(error.status() == Status::invalid_formula || error.status() == Status::invalid_argument,
           "a refusal blames the text");
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::optional<Choice> choice = compile({reinterpret_cast<const char*>(bytes), size});
  if (!choice || choice->method() == Method::oracle || choice->method() == Method::best_constant) return 0;
  fit_alone(*choice, 20, 9);
  fit_alone(*choice, 6, 1);
  fit_alone(*choice, 6, 9);
  fit_in_lanes(*choice);
  return 0;
}
