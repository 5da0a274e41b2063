// Sparse X, by both solvers, against the reference's answer for the dense copy.
#include "reference.hpp"

namespace ridgekit::testing {
namespace {

// Column 0 stays full, and none is empty.
Sample mostly_zeros(Index n, Index p) {
  Sample sample = draw(n, p, {.weighted = true});
  for (Index i = 0; i < n; ++i) {
    for (Index j = 1; j < p; ++j) sample.at(i, j) *= (i * i + 3 * i * j + 7 * j) % 11 == 0 || i == j % n;
  }
  return sample;
}

// In blocks of the exact size, for AddressSanitizer.
template <class Integer>
struct Compressed {
  Compressed(const Sample& sample, SparseMatrix::Format format) {
    const bool by_rows = format == SparseMatrix::Format::csr;
    for (Index line = 0; line < (by_rows ? sample.n : sample.p); ++line) {
      for (Index i = 0; i < (by_rows ? sample.p : sample.n); ++i) {
        if (const double value = by_rows ? sample.at(line, i) : sample.at(i, line); value != 0)
          indices.push_back(static_cast<Integer>(i)), values.push_back(value);
      }
      starts.push_back(static_cast<Integer>(values.size()));
    }
    indices.shrink_to_fit(), values.shrink_to_fit();
    matrix.emplace(format, sample.n, sample.p, std::span<const Integer>(starts),
                   std::span<const Integer>(indices), values);
  }

  std::vector<Integer> starts = {0}, indices;
  std::vector<double> values;
  std::optional<SparseMatrix> matrix;
};

TEST_CASE_TEMPLATE("a sparse matrix gives its dense copy's fit", Integer, std::int32_t, std::int64_t) {
  for (const Sample& sample : {mostly_zeros(300, 30), mostly_zeros(25, 60)}) {
    for (const auto format : {SparseMatrix::Format::csr, SparseMatrix::Format::csc}) {
      const Compressed<Integer> x(sample, format);
      Data data = sample.data();
      data.x = x.matrix->table();
      for (const Solver solver : {Solver::direct, Solver::iterative}) {
        const Fit result = fit(data, 2.0, {.solver = solver});
        CHECK((result.route.form == Route::Form::iterative) == (solver == Solver::iterative));
        check_solution(sample, 2.0, result.intercept[0], result.coef[0], {});
        std::vector<double> found(sample.n), expected(sample.n);
        predict(result, data.x, found.data());
        predict(result, sample.data().x, expected.data());
        for (Index i = 0; i < sample.n; ++i) CHECK(found[i] == near(expected[i]));
      }
    }
  }
}

TEST_CASE("a sparse matrix with no entries predicts the mean") {
  for (Sample sample : {draw(40, 3, {.targets = 12}), draw(12, 30, {.targets = 12})}) {
    std::ranges::fill(sample.x, 0.0);
    const Compressed<std::int32_t> x(sample, SparseMatrix::Format::csr);
    Data data = sample.data();
    data.x = x.matrix->table();
    double total = 0;
    for (Index i = 0; i < sample.n; ++i) total += sample.y[i * sample.targets];
    for (const Choice& choice : {Choice(2.0), Choice(), Choice("loo"), Choice("cv")}) {
      const Fit result = fit(data, choice);
      CHECK(result.intercept[0] == near(total / static_cast<double>(sample.n)));
      CHECK(result.coef[0][0] == 0);
    }
  }
}

TEST_CASE("a fold may train on rows that have no entries") {
  Sample sample = draw(12, 12, {.targets = 2});
  std::fill(sample.x.begin() + sample.p, sample.x.end(), 0.0);
  const Compressed<std::int32_t> x(sample, SparseMatrix::Format::csr);
  Data data = sample.data();
  data.x = x.matrix->table();
  check_solution(sample, fit(data, Choice("cv")));
}

TEST_CASE("the iterative solver estimates k and edf, and has no inference") {
  const Sample sample = mostly_zeros(300, 30);
  const Compressed<std::int32_t> x(sample, SparseMatrix::Format::csr);
  Data data = sample.data();
  data.x = x.matrix->table();
  const Fit exact = fit(sample.data(), Choice("reml"));
  const Fit estimated = fit(data, Choice("reml"), {.solver = Solver::iterative});
  CHECK(estimated.k[0] == near(exact.k[0], 0.25));
  CHECK(statistics(brief_model_of(estimated)).edf[0] == near(statistics(brief_model_of(exact)).edf[0], 0.25));
  CHECK(status_of([&] { model_of(estimated); }) == Status::invalid_argument);
}

TEST_CASE("a sparse matrix with an index out of range is refused") {
  const int starts[] = {0, 1, 2}, indices[] = {0, 3};
  const double values[] = {1, 2};
  CHECK(status_of([&] {
          SparseMatrix(SparseMatrix::Format::csr, 2, 3, std::span<const int>(starts),
                       std::span<const int>(indices), values);
        }) == Status::invalid_argument);
}

}  // namespace
}  // namespace ridgekit::testing
