#include "service/daemon/workers.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <unistd.h>

namespace twind::service {
namespace {

/// Leaves a worker about a tenth of a core that the live loop wants too.
constexpr int kNiceness = 10;

/// So that a small daemon's memory settles early, and not when two jobs first meet.
constexpr std::size_t kThreadsAtOnce = 4;

}  // namespace

Workers::Workers(std::size_t threads, std::size_t most_waiting, HandBack hand_back)
    : most_threads_(threads), most_waiting_(most_waiting), hand_back_(std::move(hand_back)) {
  while (threads_.size() < std::min(threads, kThreadsAtOnce)) start_thread();
}

void Workers::start_thread() {
  threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

Workers::~Workers() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

bool Workers::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= most_waiting_) {
    std::erase_if(waiting_, [](const Job& other) { return other.cancelled->load(); });
  }
  if (waiting_.size() >= most_waiting_) return false;
  waiting_.push_back(std::move(job));
  has_work_.notify_one();
  try {
    if (threads_.size() < std::min(busy_ + waiting_.size(), most_threads_)) start_thread();
  } catch (const std::system_error&) {
    most_threads_ = threads_.size();  // The system allows no more.
  }
  return true;
}

void Workers::serve(const std::stop_token& stop) {
  [[maybe_unused]] const int niceness = nice(kNiceness);  // On Linux, of this thread alone.
  for (;;) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
    if (stop.stop_requested()) return;
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++busy_;
    lock.unlock();

    const std::stop_callback cancel(stop, [flag = job.cancelled] { *flag = true; });
    if (!*job.cancelled) job.work();
    if (!*job.cancelled) hand_back_(std::move(job));
    --busy_;
  }
}

}  // namespace twind::service
