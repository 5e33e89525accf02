#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "service/store/file.hpp"

namespace twind::service {

/// The thread that writes batches, in order. One that fails is tried again until it succeeds.
class WriterThread {
 public:
  /// Beyond either of these, the queue is full.
  static constexpr std::size_t kMostBatches = 300;
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  using Queue = std::deque<std::shared_ptr<const Batch>>;

  struct Status {
    std::int64_t written = 0;  ///< The number of the last batch on disk.
    bool full = false;
    std::size_t bytes = 0;  ///< Waiting.
    std::string error{};    ///< Empty unless the last attempt failed.
  };

  WriterThread(const std::string& path, Duration keep);

  /// The caller's until it first calls submit().
  StoreFile& file() { return file_; }

  /// Never waits for the disk. The caller stops submitting while the queue is full.
  void submit(Batch batch);

  /// Waits until the queue is empty, or a new attempt has failed.
  void flush();

  Status status() const;

  /// The batches that may not be on disk yet, oldest first.
  Queue unwritten() const;

 private:
  void serve(const std::stop_token& stop);

  StoreFile file_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Queue queue_;  ///< A batch stays in it until it is written.
  std::size_t bytes_ = 0;
  Status status_;
  bool pressed_ = false;  ///< flush() wants an attempt now.
  bool busy_ = false;
  std::jthread thread_;  ///< Last, so that it ends first.
};

}  // namespace twind::service
