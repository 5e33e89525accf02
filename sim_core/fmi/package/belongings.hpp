#pragma once

#include <unordered_set>
#include <vector>

namespace twind::fmi {

/// What a loaded binary has taken from the process, and may never give back. OpenModelica's take
/// 11 of a process's 1,024 thread-local keys, older ones more with each instance, and most lose a
/// little memory whenever they are initialised.
///
/// The binary's imports of those functions are pointed here, in its global offset table.
class Belongings {
 public:
  Belongings() = default;

  /// Frees the memory that is left. The binary must be unloaded by then.
  ~Belongings();
  Belongings(const Belongings&) = delete;
  Belongings& operator=(const Belongings&) = delete;

  /// `handle` is from dlopen. Its keys are always kept here, and its memory only if asked.
  void take_over(void* handle, bool with_memory);

  /// For a binary that has stayed loaded, and may still use its memory.
  void abandon() { blocks_.clear(); }

  // For FMI 2's callbacks.
  static void* allocate(std::size_t count, std::size_t size);
  static void release(void* block);

 private:
  struct Hooks;

  bool with_memory_ = false;
  std::unordered_set<void*> blocks_;
  std::vector<const void*> keys_;  ///< Their values. One thread at a time calls a binary.
};

}  // namespace twind::fmi
