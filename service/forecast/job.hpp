#pragma once

#include <atomic>
#include <functional>
#include <memory>

namespace twind::service {

/// Who is waiting for a job. Each has its own workers, so that none can starve another.
enum class JobKind { request, recurring, twin, diagnosis };

/// Work that is too long for the thread that owns the twins.
struct Job {
  JobKind kind = JobKind::request;
  std::function<void()> work{};  ///< On any thread. Does not throw.
  std::function<void()> done{};  ///< Afterwards, on the owning thread. Skipped if cancelled.
  /// Anyone may set it. `work` then returns soon, or is never started.
  std::shared_ptr<std::atomic<bool>> cancelled = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace twind::service
