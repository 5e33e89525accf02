#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "sim_core/base/per_thread.hpp"
#include "sim_core/fmi/runtime/renewal.hpp"

namespace twind::fmi {

class InstancePool;

/// When a parameter or an input of a running instance can be given another value.
enum class Change : std::uint8_t { untried, anytime, at_events, at_start };

/// A loaded FMU, with what has been found out about it. Safe to share between threads.
class Fmu {
 public:
  /// `on_line` hears its log, from any thread. Throws InputError.
  Fmu(const std::filesystem::path& file, const IsNamed& is_named, OnLine on_line);
  ~Fmu();
  Fmu(const Fmu&) = delete;
  Fmu& operator=(const Fmu&) = delete;

  /// A parameter is tried when this is first asked of it.
  Change change(std::size_t value) const {
    const Change known = changes_[value].load(std::memory_order_relaxed);
    return known == Change::untried ? try_change(value) : known;
  }

  /// As those of a Model.
  std::string why_forward_only() const;
  std::string why_constant(std::size_t value) const;

  /// The calling thread's.
  InstancePool& pool() const { return *pools_; }

  const Package package;
  const Traits traits;
  const Renewal renewal;

 private:
  Change try_change(std::size_t value) const;
  bool follows_when_set(std::size_t parameter) const;
  const std::string& why_no_replay() const;

  mutable std::vector<std::atomic<Change>> changes_;
  mutable std::mutex trying_;
  std::unique_ptr<InstancePool> test_pool_;  ///< Under that. What it logs goes nowhere.
  mutable std::once_flag explored_;
  mutable std::string why_no_replay_;
  PerThread<InstancePool> pools_;
};

}  // namespace twind::fmi
