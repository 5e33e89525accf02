#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace twind::service {

/// One of `count` daemons that share a fleet, each owning the ids that hash to it. Which shard owns
/// an id is the same on every machine and in every release, as stores rely on it.
struct Shard {
  static constexpr std::uint32_t kMost = 10'000;

  std::uint32_t index = 0;  ///< From 0.
  std::uint32_t count = 1;

  /// From "I/N". Throws InputError.
  static Shard parse(std::string_view text);

  /// When `count` grows by one, only the ids that the new shard owns change hands.
  static Shard owner_of(std::string_view id, std::uint32_t count);

  bool owns(std::string_view id) const { return is_whole() || owner_of(id, count) == *this; }
  bool operator==(const Shard&) const = default;

  bool is_whole() const { return count == 1; }
  std::string text() const;
};

}  // namespace twind::service
