// What a host controls: threads, interruption and LAPACK.
#include <atomic>
#include <future>
#include <thread>

#include "linalg/lapack.hpp"
#include "linalg/svd.hpp"
#include "reference.hpp"

namespace ridgekit::testing {
namespace {

TEST_CASE("threads may share data, a Choice and a Fit") {
  const Sample sample = draw(50, 8);
  const Choice rule(kHkb);
  const Fit shared = fit(sample.data(), rule);
  const auto work = [&] {
    Workspace workspace;
    bool same = true;
    for (int round = 0; round < 50; ++round) {
      same &= workspace.fit(sample.data(), rule).intercept[0] == shared.intercept[0];
      same &= model_of(shared).k[0] == shared.k[0];
    }
    return same;
  };
  auto other = std::async(std::launch::async, work);
  CHECK(work());
  CHECK(other.get());
}

TEST_CASE("a copy of a Workspace's fit outlives it, and a failure does not spoil the next fit") {
  Sample sample = draw(50, 8);
  Fit copy;
  {
    Workspace workspace;
    CHECK(status_of([&] { workspace.fit(sample.data(), Choice("-1")); }) == Status::undefined_k);
    workspace.fit(draw(9, 20).data());
    copy = workspace.fit(sample.data());
    workspace.fit(hald().data(), 1.0);
  }
  check_solution(sample, copy);
}

TEST_CASE("endless jobs stop when asked, and the asking is done on the calling thread") {
  struct Asker {
    std::thread::id caller = std::this_thread::get_id();
    std::atomic<bool> strayed = false;
  } asker;
  const auto stop = [](void* context) {
    Asker& self = *static_cast<Asker*>(context);
    if (std::this_thread::get_id() != self.caller) self.strayed = true;
    return true;
  };
  const Index endless = Index{1} << 40;
  const double row[] = {1, 2, 3};
  const Data data{{row, endless, 3, 0, 8}, {row, endless, 1, 0, 8}};
  const Scenario scenario{30, 4};
  const Choice rule;
  for (const int threads : {1, 3}) {
    const Execution execution{threads, stop, &asker};
    CHECK(status_of([&] { fit(data, 1.0, {.execution = execution}); }) == Status::interrupted);
    CHECK(status_of([&] { Moments().update(data, execution); }) == Status::interrupted);
    CHECK(status_of([&] {
            simulate({&scenario, 1}, {&rule, 1}, {.replications = endless, .execution = execution});
          }) == Status::interrupted);
  }
  CHECK(!asker.strayed);
}

TEST_CASE("a rule's exception on any thread reaches the caller") {
  const Choice rule([](auto, Index, double*) { throw std::domain_error("mine"); }, {"s2"});
  const Scenario scenario{30, 4};
  CHECK_THROWS_AS(simulate({&scenario, 1}, {&rule, 1}, {.replications = 100'000, .execution = kThreeThreads}),
                  std::domain_error);
}

TEST_CASE("a negative number of threads is refused") {
  CHECK(status_of([] { fit(hald().data(), 1.0, {.execution = {.threads = -1}}); }) ==
        Status::invalid_argument);
}

// Installs a table for as long as it lives.
struct HostLapack {
  static inline Lapack table;

  explicit HostLapack(const Lapack& routines) {
    table = routines;
    set_lapack([]() -> const Lapack& { return table; });
  }
  ~HostLapack() { set_lapack(nullptr); }
};

TEST_CASE("a host's LAPACK is called, and its failure is reported") {
  Lapack failing{};
  failing.dsyevd = [](char*, char*, int*, double*, int*, double*, double*, int*, int*, int*, int* info) {
    *info = 1;
  };
  const HostLapack host(failing);
  CHECK(status_of([] { fit(draw(150, 101).data(), Choice("loo")); }) == Status::no_convergence);
  CHECK(status_of([] { fit(draw(50, 8).data(), Choice("loo")); }) == Status::ok);
}

TEST_CASE("Jacobi's method takes over from an SVD that fails") {
  static int calls;
  calls = 0;
  Lapack failing{};
  failing.dgesdd = [](char*, int*, int*, double*, int*, double*, double*, int*, double*, int*, double*, int*,
                      int*, int* info) { ++calls, *info = 1; };
  const HostLapack host(failing);
  // The rows of I + J have the singular values 1 and order + 1.
  constexpr Index kOrder = 40;
  Matrix rows(kOrder, kOrder);
  for (Index i = 0; i < kOrder; ++i) std::fill_n(rows[i], kOrder, 1.0), rows[i][i] = 2;
  const Vector values = orthogonalize_rows(rows, kOrder, 1);
  CHECK(calls > 0);
  for (Index i = 0; i < kOrder; ++i) CHECK(std::abs(values[i] - (i == 0 ? kOrder + 1 : 1)) < 1e-12);
}

TEST_CASE("a host's LAPACK gives the fit, until it is withdrawn" * doctest::test_suite("lapack")) {
  static int calls;
  Lapack counting = lapack::built_in();
  counting.dsyevd = [](auto... arguments) { ++calls, lapack::built_in().dsyevd(arguments...); };
  const Sample sample = draw(150, 101);
  {
    const HostLapack host(counting);
    check_solution(sample, fit(sample.data(), Choice("loo")));
  }
  CHECK(std::exchange(calls, 0) > 0);
  fit(sample.data(), Choice("loo"));
  CHECK(calls == 0);
}

}  // namespace
}  // namespace ridgekit::testing
