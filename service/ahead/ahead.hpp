#pragma once

#include <array>
#include <optional>
#include <vector>

#include "service/ahead/timetable.hpp"
#include "service/twin/twin_spec.hpp"

namespace twind::service {

/// Where one input's future comes from: its `ahead` key, unless that is "hold"
/// (docs/reference/inputs-ahead.md).
struct Ahead {
  enum class Kind { recent, repeat, file, topic };
  static constexpr std::array kWords{"recent", "repeat", "file", "topic"};

  /// A topic is judged by how it has missed in this time.
  static constexpr Duration kLongestJudged = std::chrono::days(2);

  Kind kind = Kind::recent;
  std::uint32_t channel = 0;
  std::uint32_t setting = 0;  ///< The `signal` of its Settable.
  Duration length{};          ///< Of the recent past, or of the period.
  Timetable timetable{};      ///< Of a file.
  ingest::Source source{};    ///< Of a topic, as is the next.
  std::optional<Duration> timeout{};
  std::optional<double> sd{};
  std::optional<Duration> over{};

  /// Until the input has a reading, its file or topic gives its present value too.
  bool stands_in = false;

  /// How much of the input's own past a twin keeps.
  Duration past_kept() const {
    if (kind == Kind::recent) return length;
    if (kind == Kind::repeat) return sd ? length : 2 * length;
    return kind == Kind::topic && !sd ? kLongestJudged : Duration();
  }
};

struct Aheads {
  std::vector<Ahead> list;
};

inline std::span<const Ahead> aheads_of(const TwinSpec& spec) {
  return spec.aheads ? spec.aheads->list : std::span<const Ahead>();
}

}  // namespace twind::service
