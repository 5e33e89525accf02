#include "sim_core/base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace twind {
namespace {

// Waking a thread, and moving data to its cache, costs about a tenth of this.
constexpr Duration kWorthAThread = std::chrono::microseconds(500);

thread_local bool is_of_a_pool = false;

}  // namespace

class ThreadPool::Team {
 public:
  explicit Team(std::size_t others) : most_others_(others) {}

  std::size_t run(std::size_t count, const Work& work, Duration& each,
                  const std::function<bool()>& go_on) {
    work_ = &work;
    count_ = failed_at_ = count;
    next_ = 1;
    closed_ = false;
    const auto start = std::chrono::steady_clock::now();
    std::size_t invited = 0;
    std::int64_t own = 0;
    for (std::size_t index = 0; index < count; index = claim()) {
      const std::size_t left = count - index - 1;
      const double worth = static_cast<double>(left) * to_seconds(each) / to_seconds(kWorthAThread);
      const auto wanted = static_cast<std::size_t>(
          std::min(worth, static_cast<double>(std::min(left, most_others_))));
      if (wanted > invited) invite(wanted - std::exchange(invited, wanted));
      attempt(index);
      each = (std::chrono::steady_clock::now() - start) / ++own;
      if (go_on && !go_on()) closed_ = true;
    }
    if (invited > 0) {
      std::unique_lock lock(mutex_);
      invitations_ = 0;
      idle_.wait(lock, [this] { return busy_ == 0; });
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return std::min(next_.load(), count);
  }

 private:
  /// At least count_ if there is no more to do.
  std::size_t claim() { return closed_ ? count_ : next_++; }

  void attempt(std::size_t index) {
    try {
      (*work_)(index);
    } catch (...) {
      closed_ = true;
      const std::scoped_lock lock(mutex_);
      if (index < failed_at_) failure_ = std::current_exception();
      failed_at_ = std::min(failed_at_, index);
    }
  }

  void invite(std::size_t more) {
    const std::scoped_lock lock(mutex_);
    invitations_ += more;
    try {
      while (others_.size() < std::min(invitations_ + busy_, most_others_))
        others_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    } catch (const std::system_error&) {
      most_others_ = others_.size();  // The system allows no more, and fewer give the same results.
    }
    for (; more > 0; --more) invited_.notify_one();
  }

  void serve(const std::stop_token& stop) {
    is_of_a_pool = true;
    std::unique_lock lock(mutex_);
    while (invited_.wait(lock, stop, [this] { return invitations_ > 0; })) {
      --invitations_;
      ++busy_;
      lock.unlock();
      for (std::size_t index = claim(); index < count_; index = claim()) attempt(index);
      lock.lock();
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  std::size_t most_others_;
  const Work* work_ = nullptr;
  std::size_t count_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;  ///< For those below.
  std::condition_variable_any invited_;
  std::condition_variable idle_;
  std::size_t invitations_ = 0, busy_ = 0;
  std::size_t failed_at_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> others_;  ///< Last, so that they end first.
};

ThreadPool::ThreadPool(std::size_t threads)
    : team_(threads > 1 ? std::make_unique<Team>(threads - 1) : nullptr) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::parallel_for(std::size_t count, const Work& work) {
  Duration each = kWorthAThread;
  parallel_for(count, work, each, {});
}

std::size_t ThreadPool::parallel_for(std::size_t count, const Work& work, Duration& each,
                                     const std::function<bool()>& go_on) {
  if (team_ && count > 1) return team_->run(count, work, each, go_on);
  std::size_t done = 0;
  while (done < count && (done == 0 || !go_on || go_on())) work(done++);
  return done;
}

bool ThreadPool::owns_this_thread() { return is_of_a_pool; }

}  // namespace twind
