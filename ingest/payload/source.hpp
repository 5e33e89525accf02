#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ingest/clocks/stamp.hpp"
#include "ingest/payload/value.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest {

/// Where a signal's readings get their times.
struct TimeSource {
  enum class Kind {
    field,    ///< A stamp in the message or row.
    arrival,  ///< The moment the message arrives.
    period    ///< Rows a fixed time apart.
  };

  Kind kind = Kind::field;
  std::string field = "timestamp";  ///< A key or column, or a JSON Pointer if it starts with '/'.
  bool named = false;  ///< The user chose the field, so its absence is worth a warning.
  StampFormat format{};
  bool device_clock = false;  ///< The stamps have the right rate, but their offset must be learned.
  Duration period{};
};

/// One entry of `where`: the message must hold this value in this field.
struct Condition {
  std::string field{};                               ///< A key or a JSON Pointer.
  std::variant<std::string, double, bool> equals{};  ///< Text may hold {id}.
  std::vector<std::string> expected{};  ///< If any, a message with none of them is malformed.

  bool is_text() const { return std::holds_alternative<std::string>(equals); }
  /// Empty unless it is text.
  std::string_view text() const {
    return is_text() ? std::get<std::string>(equals) : std::string_view();
  }
  /// What it wants, unless that is text.
  double number() const {
    const auto* flag = std::get_if<bool>(&equals);
    return flag ? static_cast<double>(*flag) : std::get<double>(equals);
  }
};

/// How to find one signal in messages (docs/reference/payloads.md).
struct Source {
  std::string topic{};  ///< An MQTT filter, which may hold {id}.
  std::string
      field{};         ///< A key or column, or a JSON Pointer if it starts with '/'; may hold {id}.
  std::string each{};  ///< If not empty, the field whose elements are each read as a message.
  std::vector<Condition> where{};
  TimeSource time{};
  double scale = 1;  ///< The value is reading * scale + offset.
  double offset = 0;
  std::vector<double> invalid{};  ///< Readings, before scale and offset, that mean "no value".
  std::string unit{};      ///< Of the value, as the twin file spells it; empty if it gives none.
  bool rescaled = false;   ///< The twin file gives a `scale` or an `offset`.
  bool is_unread = false;  ///< It only borrows its topic: no message has a reading of it.
  char decimal_mark = 0;   ///< In a CSV file. 0 leaves it to the file to show.
  /// For a status: the only words it may be, in lower case, and the number that stands for each.
  /// Empty for a signal that is a number.
  std::map<std::string, double, std::less<>> words{};

  /// Whether it is sent only when it changes, by a sender that says when it has died.
  bool is_by_exception() const;

  /// What a field says that is spelled as `text`, and is `plain` to any signal that is a number.
  Value meaning_of(std::string_view text, const Value& plain) const;

  /// What a field must be, for an error: "a number", or a list of the words.
  std::string expected() const;

  /// What a number in a payload or a cell stands for; NaN if it is `invalid`, or too large.
  double value_of(double reading) const {
    const double value = reading * scale + offset;
    const bool usable =
        std::isfinite(value) && std::ranges::find(invalid, reading) == invalid.end();
    return usable ? value : std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace twind::ingest
