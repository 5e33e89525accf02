#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sim_core/base/input_error.hpp"

namespace twind {

inline constexpr std::size_t kLongestUnit = 100;  // bytes
inline constexpr double kIce = 273.15;            // K

/// A unit reduced to SI: a value v in it is v * scale + offset in the base units. By default, that
/// of a pure number.
struct Unit {
  static constexpr std::array<std::string_view, 7> kBases{"kg", "m", "s", "A", "K", "mol", "cd"};

  std::array<double, kBases.size()> powers{};  ///< Of each of kBases.
  double scale = 1;
  double offset = 0;  ///< Of degC and degF standing alone; in a product they are intervals.

  /// The power of each currency. Each is a dimension of its own, as no rate is fixed.
  std::map<std::string, double> currencies{};

  // Powers of what is no dimension, but tells rad/s, rpm and Hz apart.
  double angle = 0;   ///< A torque is an energy per angle.
  double turns = 0;   ///< Of the angles, those counted in revolutions.
  double cycles = 0;  ///< Of Hz or 1/min, which may count revolutions without saying so.

  // Factors of `scale` that a user might apply by hand, one at a time.
  double clock = 1;        ///< From times other than the second.
  double clock_power = 0;  ///< The power of those times.
  double ratio = 1;        ///< From pure numbers such as %.

  /// As the user spelled it. Empty for the result of arithmetic.
  std::string spelling{};

  bool is_rate = false;        ///< Made by per_second.
  bool is_difference = false;  ///< Such as delta_degC, which takes no offset.

  bool has_dimension_of(const Unit& other) const;
  bool has_scale_of(const Unit& other) const;
  bool is_pure() const { return has_dimension_of({}) && angle == 0; }
  bool is_temperature() const;
  bool is_frequency() const;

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

/// How many cycles, as of Hz, stand against angles in the other unit: positive if `from` has them.
double cycles_against_angles(const Unit& from, const Unit& to);

/// Between units of one dimension. Where a cycle meets an angle, it is one turn.
Conversion conversion(const Unit& from, const Unit& to);

}  // namespace twind
