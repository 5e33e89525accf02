#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "sim_core/input_error.hpp"

namespace twind {

inline constexpr std::size_t kLongestUnit = 100;  // bytes

/// A unit reduced to SI: a value v in it is v * scale + offset in the base units. By default, that
/// of a pure number.
struct Unit {
  static constexpr std::array<std::string_view, 7> kBases{"kg", "m", "s", "A", "K", "mol", "cd"};

  std::array<double, kBases.size()> powers{};  ///< Of each of kBases.
  double scale = 1;
  double offset = 0;  ///< Of degC and degF standing alone; in a product they are intervals.

  /// The power of the angle. It is no dimension, but tells rad/s from Hz.
  double angle = 0;

  /// As the user spelled it. Empty for the result of arithmetic.
  std::string spelling{};

  bool is_rate = false;  ///< Made by per_second.

  bool has_dimension_of(const Unit& other) const;
  bool is_temperature() const;
  bool is_difference() const;  ///< Such as delta_degC, which has no offset.

  /// For a message: its spelling in quotes, or else a spelling made from the base units.
  std::string name() const;
};

Unit operator*(const Unit& a, const Unit& b);
Unit operator/(const Unit& a, const Unit& b);
Unit raised(const Unit& unit, double power);

Unit second_unit();

/// The unit of a state's rate; nothing if the state has none.
std::optional<Unit> per_second(const std::optional<Unit>& unit);

/// Nothing for an empty text. Throws InputError for an unknown or ambiguous unit.
std::optional<Unit> parse_unit(std::string_view text, const Place& place);

/// For a message about two units that differ: a remark in brackets if one is often mistyped.
std::string_view spelling_hint(const Unit& a, const Unit& b);

/// A value v becomes v * factor + shift, and an interval v * factor.
struct Conversion {
  double factor = 1;
  double shift = 0;
};

/// Between units of one dimension. Where Hz meets an angle per time, a cycle is one turn.
Conversion conversion(const Unit& from, const Unit& to);

}  // namespace twind
