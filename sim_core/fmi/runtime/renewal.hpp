#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "sim_core/fmi/runtime/traits.hpp"

namespace twind::fmi {

/// An instance, in a binary of its own. Instances of one binary may share globals: freeing one of
/// OpenModelica's frees the start values of all.
struct Seat {
  std::unique_ptr<Binary> binary;
  std::unique_ptr<Instance> instance;
  std::int64_t uses = 0;  ///< Of this binary.
  bool reclaims = false;
};

/// How a used instance is replaced by one that is as new. Some FMUs crash or leak in their reset,
/// and others when they are instantiated again and again, so the ways are tried before it matters.
class Renewal {
 public:
  /// Both must outlive this.
  Renewal(const Package& package, const Traits& traits) : package_(package), traits_(traits) {}

  /// Whether it can be done for ever. The first call may take some seconds.
  bool is_endless() const { return method().has_value(); }

  /// The seat may be empty. Throws FmuError once it is no longer safe.
  void renew(Seat& seat, const OnLine& on_line) const;

 private:
  struct Method {
    bool resets = false;
    std::int64_t uses = 1;  ///< After so many, the binary is loaded anew.
    bool reclaims = false;  ///< As for a Binary.
  };

  const std::optional<Method>& method() const;
  void renew_by(const Method& method, Seat& seat, const OnLine& on_line) const;
  bool is_sound(const Method& method) const;

  const Package& package_;
  const Traits& traits_;
  mutable std::once_flag tried_;
  mutable std::optional<Method> method_;
  mutable std::atomic<std::int64_t> count_{0};
};

}  // namespace twind::fmi
