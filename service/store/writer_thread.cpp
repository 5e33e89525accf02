#include "service/store/writer_thread.hpp"

namespace twind::service {
namespace {

constexpr std::chrono::seconds kRetryPause{1};

/// What went wrong, or nothing.
std::string attempt(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

WriterThread::WriterThread(const std::string& path, Duration keep)
    : file_(path, keep),
      status_{.written = file_.last_batch()},
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void WriterThread::submit(Batch batch) {
  const std::scoped_lock lock(mutex_);
  bytes_ += batch.bytes;
  queue_.push_back(std::make_shared<const Batch>(std::move(batch)));
  changed_.notify_all();
}

void WriterThread::flush() {
  std::unique_lock lock(mutex_);
  pressed_ = !queue_.empty();
  changed_.notify_all();
  changed_.wait(
      lock, [&] { return !busy_ && (queue_.empty() || (!pressed_ && !status_.error.empty())); });
}

WriterThread::Status WriterThread::status() const {
  const std::scoped_lock lock(mutex_);
  return {status_.written, queue_.size() >= kMostBatches || bytes_ >= kMostBytes, bytes_,
          status_.error};
}

WriterThread::Queue WriterThread::unwritten() const {
  const std::scoped_lock lock(mutex_);
  return queue_;
}

void WriterThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const std::shared_ptr<const Batch> batch = queue_.front();
    pressed_ = false;
    busy_ = true;
    lock.unlock();
    std::string error = attempt([&] { file_.write(*batch); });
    // Also after a failure, since it may make room.
    std::string unpruned = attempt([&] { file_.prune(*batch); });
    lock.lock();
    busy_ = false;
    const bool written = error.empty();
    status_.error = written ? std::move(unpruned) : std::move(error);
    if (written) {
      status_.written = batch->number;
      bytes_ -= batch->bytes;
      queue_.pop_front();
    }
    changed_.notify_all();
    if (!written) changed_.wait_for(lock, stop, kRetryPause, [&] { return pressed_; });
  }
}

}  // namespace twind::service
