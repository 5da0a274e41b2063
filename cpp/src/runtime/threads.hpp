// Threads that live within one call, and interruption.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "ridgekit/runtime.hpp"
#include "runtime/numbers.hpp"

namespace ridgekit {

class Crew;

// Every public entry point opens one. It governs threads_for() and checkpoint() below it, and owns the
// threads.
class ExecutionScope {
 public:
  static constexpr struct Serial {
  } serial = {};

  explicit ExecutionScope(const Execution& execution);
  // One thread, and otherwise as the enclosing scope. A team's members also watch `cancelled`.
  explicit ExecutionScope(Serial, const std::atomic<bool>* cancelled = nullptr);
  ExecutionScope(const ExecutionScope&) = delete;
  ~ExecutionScope();

 private:
  friend int threads_for(double);
  friend void checkpoint();
  friend void run_team(int, const std::function<void(int)>&);

  Execution execution_;
  const std::atomic<bool>* cancelled_ = nullptr;
  ExecutionScope* asker_;  // the scope of the public call, if that was made on this thread
  std::chrono::steady_clock::time_point last_asked_{};
  ExecutionScope* outer_;
  std::unique_ptr<Crew> crew_;
};

// How many threads repay their start-up on a job of about this many floating-point operations.
// One, inside a team.
int threads_for(double operations);

// Throws if the caller has interrupted, or another member of the team has failed.
void checkpoint();

// Runs work(0) here and the rest on other threads. Rethrows the first failure once all have stopped.
void run_team(int size, const std::function<void(int)>& work);

template <class Work>
void team(int size, Work&& work) {
  if (size > 1) return run_team(size, std::ref(work));
  work(0);
}

// Hands out tasks 0 to count − 1 to whoever asks next.
class TaskQueue {
 public:
  explicit TaskQueue(Index count) : count_(count) {}

  bool next(Index& task) {
    task = next_.fetch_add(1, std::memory_order_relaxed);
    if (task >= count_) return false;
    if (task > 0) checkpoint();
    return true;
  }

 private:
  Index count_;
  std::atomic<Index> next_ = 0;
};

// Calls work(first, count) for each block of `size` among `total`, in no fixed order.
template <class Work>
void parallel_blocks(Index total, Index size, int threads, Work&& work) {
  if (total <= size) return work(Index{0}, total);
  const Index blocks = ceil_divide(total, size);
  TaskQueue queue(blocks);
  team(static_cast<int>(std::min<Index>(threads, blocks)), [&](int) {
    for (Index block; queue.next(block);) work(block * size, std::min(size, total - block * size));
  });
}

// Calls work(first, count) in order for the blocks in one of `parts` fixed shares of `total`, so
// that sums over a share repeat exactly.
template <class Work>
void for_blocks(Index total, Index size, int part, int parts, Work&& work) {
  const Index share = parts == 1 ? total : ceil_divide(total, parts);
  const Index end = std::min(total, (part + 1) * share);
  Index blocks = 0;
  for (Index first = part * share; first < end; first += size) {
    if (++blocks % 8 == 0) checkpoint();
    work(first, std::min(size, end - first));
  }
}

// Runs work(part, parts) on a team and folds the results, in order, with merge(into, from).
template <class Work, class Merge>
auto reduce_parts(int parts, Work&& work, Merge&& merge) {
  if (parts <= 1) return work(0, 1);
  std::vector<decltype(work(0, 1))> results(parts);
  team(parts, [&](int part) { results[part] = work(part, parts); });
  for (int part = 1; part < parts; ++part) merge(results[0], results[part]);
  return std::move(results[0]);
}

}  // namespace ridgekit
