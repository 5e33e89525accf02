#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace twind {

/// One workspace for each thread that asks, made when it first does. They last as long as this.
template <class Workspace>
class PerThread {
 public:
  /// Makes the calling thread's at once, so that it is the one to hear of any failure.
  explicit PerThread(std::function<std::unique_ptr<Workspace>()> make) : make_(std::move(make)) {
    find();
  }

  Workspace& operator*() const { return *operator->(); }
  Workspace* operator->() const {
    // A later PerThread may have this one's address, but never its serial number.
    thread_local std::pair<std::uint64_t, Workspace*> last{};
    if (last.first != serial_) last = {serial_, find()};
    return last.second;
  }

 private:
  Workspace* find() const {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Workspace>& own = all_[std::this_thread::get_id()];
    lock.unlock();
    if (!own) own = make_();
    return own.get();
  }

  static std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> count{0};
    return ++count;
  }

  std::uint64_t serial_ = next_serial();
  std::function<std::unique_ptr<Workspace>()> make_;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, std::unique_ptr<Workspace>> all_;
};

}  // namespace twind
