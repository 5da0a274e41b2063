// The threads of one call. Starting a thread takes as long as a step of many an iteration, so they are kept
// from one team to the next.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ridgekit {

class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  ~Crew();  // joins the threads

  // Sets off job(1) to job(size − 1), each on a thread. They must not throw. If this does, none has begun.
  void start(int size, const std::function<void(int)>& job);
  // Whether they have all finished, within about this long.
  bool wait_for(std::chrono::milliseconds limit);

 private:
  void serve(int member, long last_round);
  void announce(int size, const std::function<void(int)>* job);

  std::vector<std::thread> threads_;
  std::mutex mutex_;  // held for every change to what follows
  std::condition_variable started_, finished_;
  const std::function<void(int)>* job_ = nullptr;  // none tells the threads to end
  int size_ = 0;
  std::atomic<long> round_ = 0;
  std::atomic<int> busy_ = 0;
};

}  // namespace ridgekit
