#include "service/files/sections/twin_values.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::service {

double read_size(const TomlValue& value, std::string_view meaning) {
  const double size = value.number();
  if (size < estimation::kSmallestSize || size > estimation::kLargestSize) {
    value.refuse(fmt::format("is {}, but must be above 0 (from {} to {}); write {}", size,
                             estimation::kSmallestSize, estimation::kLargestSize, meaning));
  }
  return size;
}

double read_size_or_zero(const TomlValue& value, std::string_view meaning) {
  const double size = value.number();
  if (size != 0 && (size < estimation::kSmallestSize || size > estimation::kLargestSize)) {
    value.refuse(fmt::format("is {}, but must be 0 or from {} to {}; write {}", size,
                             estimation::kSmallestSize, estimation::kLargestSize, meaning));
  }
  return size;
}

Duration read_duration_above_zero(const TomlValue& value) {
  const Duration duration = value.duration();
  if (duration == Duration::zero()) {
    value.refuse(fmt::format("is {}, but must be longer than 0; {}", value.text(), kDurationHelp));
  }
  return duration;
}

std::size_t read_choice(const TomlValue& value, std::initializer_list<std::string> words) {
  const auto* word = std::ranges::find(words, lower_case(value.string()));
  if (word == words.end()) {
    value.refuse(
        fmt::format("cannot be {}; {}", in_quotes(value.text()), suggest(value.text(), words)));
  }
  return static_cast<std::size_t>(word - words.begin());
}

bool is_switched_off(const TomlValue& value, std::string_view otherwise) {
  if (value.is_boolean() && value.boolean()) {
    value.refuse(fmt::format("cannot be true; write {}, or false, or leave it out", otherwise));
  }
  return value.is_boolean();
}

std::optional<std::string> Adjustable::fault(double value) const {
  if (value >= min && value <= max) return std::nullopt;
  return fmt::format("is {}, but the model's `{}` for {} is {}; change the value or that bound",
                     value, value < min ? "min" : "max", in_quotes(name), value < min ? min : max);
}

}  // namespace twind::service
