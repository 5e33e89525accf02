#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "sim_core/fmi/runtime/traits.hpp"

namespace twind::fmi {

/// How a used instance is replaced by one that is as new. Some FMUs crash or leak in their reset,
/// and others when they are instantiated again and again, so both are tried before it matters.
/// Where both leak, the binary is reloaded now and then.
class Renewal {
 public:
  /// Both must outlive this.
  Renewal(const Package& package, const Traits& traits) : package_(package), traits_(traits) {}

  /// Whether it can be done for ever. The first call takes some seconds at most.
  bool is_endless() const;

  /// Throws FmuError once it is no longer safe. `instance` may be null.
  void renew(std::unique_ptr<Instance>& instance, Binary& binary) const;

  /// Whether a binary should be loaded anew, with all its instances, before it has one more
  /// renewal than these: it allows a single instance, or has leaked enough.
  bool is_worn(std::int64_t renewals) const;

  /// For such a binary.
  std::unique_ptr<Binary> load(OnLine on_line) const;

 private:
  struct Method {
    bool resets = false;
    double leak = HUGE_VAL;  ///< Bytes each time. Infinite if it crashes or gives other results.
    bool reclaims = false;   ///< Unloading the binary gets them back.
  };

  const Method& method() const;
  double leak_of(bool resets, bool reclaims) const;

  const Package& package_;
  const Traits& traits_;
  mutable std::once_flag tried_;
  mutable Method method_;
  mutable std::atomic<std::int64_t> count_{0};
};

}  // namespace twind::fmi
