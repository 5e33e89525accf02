#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/sparkplug/schema.hpp"

namespace twind::ingest::sparkplug {

inline constexpr std::size_t kMostMetrics = 1'000'000;
inline constexpr int kDeepestTemplate = 16;

/// A metric as it is sent. Data may leave the name and the type to the birth.
struct Metric {
  enum class Holds : std::uint8_t { nothing, whole, float32, float64, text, members, other };

  std::string_view name{};
  std::optional<std::uint64_t> alias{};
  std::optional<std::uint64_t> timestamp{};  ///< Milliseconds since 1970.
  std::optional<std::uint32_t> parent{};     ///< The place of the template that it is a member of.
  DataType type = DataType::unknown;
  Holds holds = Holds::nothing;
  bool is_historical = false;
  bool is_void = false;     ///< Null, or of a quality other than good.
  std::uint64_t whole = 0;  ///< Its bits. The type says which of them is the sign.
  double real = 0;
  std::string_view text{};
};

/// A payload, whose storage the next one reuses.
class Payload {
 public:
  /// Takes a compressed one too. After false, `error` says why in one line that is safe to log.
  /// Names and texts last as long as the bytes, and until the next call.
  bool parse(std::string_view bytes);

  std::optional<std::uint64_t> timestamp, seq;
  /// The members of a template come after it. Definitions of templates are left out.
  std::vector<Metric> metrics;
  std::string error;
  std::string_view plain;  ///< Its bytes, inflated if they were compressed.

 private:
  /// Gives the body of a payload that only wraps another.
  std::optional<std::string_view> read(std::string_view bytes);

  std::string inflated_;
};

}  // namespace twind::ingest::sparkplug
