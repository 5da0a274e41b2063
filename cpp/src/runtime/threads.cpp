#include "runtime/threads.hpp"

#include <cstdlib>
#include <exception>

#include "runtime/cpu_quota.hpp"
#include "runtime/crew.hpp"
#include "runtime/message.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace ridgekit {
namespace {

// Starting and joining a thread takes about as long as this many operations.
constexpr double kThreadCost = 4e6;
constexpr int kMaxThreads = 256;
constexpr auto kAskEvery = std::chrono::milliseconds(50);

thread_local ExecutionScope* current_scope = nullptr;

int available_threads() {
#ifdef __linux__
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : kMaxThreads;
  // Read once. A guarded static would hang the child of a fork made while another thread was reading.
  static std::atomic<int> quota = 0;
  if (quota == 0) quota = cpu_quota().value_or(kMaxThreads);
  cpus = std::min(cpus, quota.load());
#else
  const int cpus = static_cast<int>(std::thread::hardware_concurrency());
#endif
  const char* cap = std::getenv("OMP_NUM_THREADS");
  const int wanted = cap ? std::atoi(cap) : 0;
  return std::max(1, wanted > 0 ? std::min(wanted, cpus) : cpus);
}

}  // namespace

ExecutionScope::ExecutionScope(const Execution& execution)
    : execution_(execution), asker_(this), outer_(current_scope) {
  require(execution.threads >= 0, "threads must not be negative, got ", execution.threads);
  current_scope = this;
}

ExecutionScope::ExecutionScope(Serial, const std::atomic<bool>* cancelled)
    : execution_{.threads = 1}, cancelled_(cancelled), asker_(nullptr), outer_(current_scope) {
  if (outer_) asker_ = outer_->asker_;
  if (outer_ && !cancelled) cancelled_ = outer_->cancelled_;
  current_scope = this;
}

ExecutionScope::~ExecutionScope() { current_scope = outer_; }

int threads_for(double operations) {
  if (operations < 2 * kThreadCost || !current_scope) return 1;
  int& threads = current_scope->execution_.threads;
  if (threads == 0) threads = available_threads();
  return static_cast<int>(std::min<double>(std::min(threads, kMaxThreads), operations / kThreadCost));
}

void checkpoint() {
  ExecutionScope* scope = current_scope;
  if (!scope) return;
  if (scope->cancelled_ && scope->cancelled_->load(std::memory_order_relaxed)) {
    fail(Status::interrupted, "interrupted");
  }
  scope = scope->asker_;
  if (!scope || !scope->execution_.interrupted) return;
  const auto now = std::chrono::steady_clock::now();
  if (scope->last_asked_ == decltype(now){}) scope->last_asked_ = now;
  if (now - scope->last_asked_ < kAskEvery) return;
  scope->last_asked_ = now;
  if (scope->execution_.interrupted(scope->execution_.context)) fail(Status::interrupted, "interrupted");
}

void run_team(int size, const std::function<void(int)>& work) {
  if (!current_scope) {
    const ExecutionScope scope(ExecutionScope::serial);
    return run_team(size, work);
  }
  if (!current_scope->crew_) current_scope->crew_ = std::make_unique<Crew>();
  Crew& crew = *current_scope->crew_;
  std::atomic<bool> cancelled = false;
  std::exception_ptr failure;
  const auto guarded = [&](auto&& job) {
    try {
      const ExecutionScope scope(ExecutionScope::serial, &cancelled);
      job();
    } catch (...) {
      if (!cancelled.exchange(true)) failure = std::current_exception();
    }
  };
  const std::function<void(int)> job = [&](int member) { guarded([&] { work(member); }); };
  crew.start(size, job);
  job(0);
  while (!crew.wait_for(kAskEvery)) guarded(checkpoint);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ridgekit
