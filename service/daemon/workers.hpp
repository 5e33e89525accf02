#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "service/forecast/job.hpp"

namespace twind::service {

/// A few threads of low priority that take jobs from a bounded queue, oldest first. Beyond
/// four, they start when they are first needed.
class Workers {
 public:
  /// Is called on a worker's thread, and has to get the job's `done` called on the owner's.
  using HandBack = std::function<void(Job)>;

  Workers(std::size_t threads, std::size_t most_waiting, HandBack hand_back);

  /// Cancels the jobs that are running, waits for them, and drops the rest.
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  /// False if the queue is full. Jobs that have been cancelled take no room.
  bool submit(Job job);

 private:
  void start_thread();
  void serve(const std::stop_token& stop);

  std::size_t most_threads_, most_waiting_;
  HandBack hand_back_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<Job> waiting_;
  std::atomic<std::size_t> busy_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they end first.
};

}  // namespace twind::service
