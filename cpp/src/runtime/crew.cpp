#include "runtime/crew.hpp"

namespace ridgekit {
namespace {

// Waking a sleeping thread takes tens of microseconds, so a wait begins by polling for a few times that long.
void poll(auto is_ready) {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!is_ready() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
}

// The lock is held for nanoseconds, so it is not worth sleeping for.
std::unique_lock<std::mutex> acquire(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  while (!lock.try_lock()) std::this_thread::yield();
  return lock;
}

}  // namespace

Crew::~Crew() {
  announce(0, nullptr);
  for (std::thread& thread : threads_) thread.join();
}

void Crew::start(int size, const std::function<void(int)>& job) {
  for (int member = static_cast<int>(threads_.size()) + 1; member < size; ++member)
    threads_.emplace_back([this, member, round = round_.load()] { serve(member, round); });
  announce(size, &job);
}

void Crew::announce(int size, const std::function<void(int)>* job) {
  {
    const auto lock = acquire(mutex_);
    job_ = job, size_ = size, busy_ = size - 1;
    ++round_;
  }
  started_.notify_all();
}

bool Crew::wait_for(std::chrono::milliseconds limit) {
  const auto is_finished = [this] { return busy_ == 0; };
  poll(is_finished);
  auto lock = acquire(mutex_);
  return finished_.wait_for(lock, limit, is_finished);
}

void Crew::serve(int member, long last_round) {
  const auto has_news = [&] { return round_ != last_round; };
  for (bool has_worked = true;;) {
    if (has_worked) poll(has_news);  // one who was left out of a team is likely to be left out of the next
    auto lock = acquire(mutex_);
    started_.wait(lock, has_news);
    last_round = round_;
    if (!job_) return;
    has_worked = member < size_;
    if (!has_worked) continue;
    const std::function<void(int)>& job = *job_;
    lock.unlock();
    job(member);
    lock = acquire(mutex_);
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace ridgekit
