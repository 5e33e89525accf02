// A model that is rewritten in other units, or with its terms in another order, gives the same
// physical answer or is refused. The answer is worked out here in SI, apart from twind.

#include <cmath>
#include <numbers>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sim_core/base/random.hpp"
#include "tests/sim_core/units/result_of.hpp"

namespace twind {
namespace {

using std::numbers::pi;

enum Kind { kPure, kLength, kTime, kSpeed, kSpin, kPower, kConductance, kRise, kLevel, kKinds };

struct Spelling {
  std::string text;
  double scale, offset = 0;
};

const std::array<std::vector<Spelling>, kKinds> kSpellings{{
    {{"1", 1}, {"%", 0.01}, {"mm/m", 1e-3}},
    {{"m", 1}, {"mm", 1e-3}, {"ft", 0.3048}},
    {{"s", 1}, {"min", 60}, {"h", 3600}},
    {{"m/s", 1}, {"km/h", 1 / 3.6}, {"mm/min", 1e-3 / 60}},
    {{"rad/s", 1}, {"rpm", pi / 30}, {"deg/s", pi / 180}},
    {{"W", 1}, {"kW", 1e3}, {"kJ/h", 1 / 3.6}},
    {{"W/K", 1}, {"kW/degC", 1e3}, {"W/degF", 1.8}},
    {{"delta_degC", 1}, {"delta_degF", 1 / 1.8}, {"K", 1}},
    {{"degC", 1, 273.15}, {"degF", 1 / 1.8, 459.67 / 1.8}, {"K", 1}},
}};

struct Quantity {
  std::string text;
  double si;
};

/// Makes one model. `physics` decides what it means, and `writing` only how it is put.
class Author {
 public:
  Author(Random physics, Random writing) : physics_(physics), writing_(writing) {}

  /// The model's text, and what its output y must be.
  Quantity model() {
    const auto kind = static_cast<Kind>(pick(physics_, kKinds));
    const Quantity y = make(kind, 3);
    const Spelling& unit = kSpellings[kind][pick(writing_, 3)];
    return {fmt::format("{}outputs.y = {{ unit = '{}', equals = '{}' }}", text_, unit.text, y.text),
            (y.si - unit.offset) / unit.scale};
  }

 private:
  static std::size_t pick(Random& random, std::size_t count) {
    return static_cast<std::size_t>(random.uniform(0, static_cast<double>(count)));
  }

  Quantity variable(Kind kind, bool may_lack_unit = false) {
    const double si = kind == kLevel ? physics_.uniform(280, 400) : physics_.uniform(0.2, 5);
    Spelling unit = kSpellings[kind][pick(writing_, 3)];
    if (may_lack_unit && pick(writing_, 3) == 0) unit = {"", 1};
    const std::string name = fmt::format("v{}", count_++);
    text_ += fmt::format("{}.{} = {{ value = {}, unit = '{}' }}\n",
                         pick(writing_, 2) == 0 ? "parameters" : "inputs", name,
                         (si - unit.offset) / unit.scale, unit.text);
    return {name, si};
  }

  /// Joins the parts, each after its operator, in any order.
  std::string shuffled(std::vector<std::string> parts, std::string_view neutral) {
    for (std::size_t i = parts.size(); i > 1; --i)
      std::swap(parts[i - 1], parts[pick(writing_, i)]);
    std::string text;
    for (const std::string& part : parts) text += part;
    return "(" + (text[0] == '+' || text[0] == '*' ? text.substr(1) : std::string(neutral) + text) +
           ")";
  }

  Quantity sum(const std::vector<Quantity>& added, const std::vector<Quantity>& taken = {}) {
    std::vector<std::string> parts;
    double si = 0;
    for (const Quantity& each : added) {
      parts.push_back("+" + each.text);
      si += each.si;
    }
    for (const Quantity& each : taken) {
      parts.push_back("-" + each.text);
      si -= each.si;
    }
    return {shuffled(parts, ""), si};
  }

  Quantity times(const Quantity& a, const Quantity& b) {
    return {shuffled({"*" + a.text, "*" + b.text}, "1"), a.si * b.si};
  }
  Quantity over(const Quantity& a, const Quantity& b) {
    return {shuffled({"*" + a.text, "/" + b.text}, "1"), a.si / b.si};
  }

  /// f*(a - b), with or without its brackets.
  Quantity spread(const Quantity& f, const Quantity& a, const Quantity& b) {
    return pick(writing_, 2) == 0 ? times(f, sum({a}, {b})) : sum({times(f, a)}, {times(f, b)});
  }

  Quantity make(Kind kind, int depth) {
    const std::size_t form = depth == 0 ? 0 : pick(physics_, 6);
    if (form == 0) return variable(kind);
    if (form > 2) return by_law(kind, depth - 1, form - 3);
    const Quantity a = make(kind, depth - 1);
    const Quantity b = make(form == 1 && kind == kLevel ? kRise : kind, depth - 1);
    if (form == 1) return sum({a, b});
    const bool swapped = pick(writing_, 2) == 0;
    return {fmt::format("max({}, {})", (swapped ? a : b).text, (swapped ? b : a).text),
            std::max(a.si, b.si)};
  }

  Quantity by_law(Kind kind, int depth, std::size_t law) {
    const auto two = [&](Kind first, Kind second, bool divide) {
      const Quantity a = make(first, depth), b = make(second, depth);
      return divide ? over(a, b) : times(a, b);
    };
    if (kind == kLevel || (kind == kRise && law > 0) || (kind == kPower && law == 1)) {
      const Quantity f = make(kind == kPower ? kConductance : kPure, depth);
      const Quantity a = make(kLevel, depth), b = make(kLevel, depth);
      if (kind != kLevel) return spread(f, a, b);
      if (law == 0) return over(sum({a, b}), {"2", 2});
      return sum({make(kLevel, depth), spread(f, a, b)});
    }
    if (kind == kRise) return two(kPower, kConductance, true);
    if (kind == kPure) return law == 0 ? two(kLevel, kLevel, true) : two(kLength, kLength, true);
    if (kind == kLength && law == 1) return two(kSpeed, kTime, false);
    if (kind == kSpeed) return law == 0 ? two(kSpin, kLength, false) : two(kLength, kTime, true);
    if (kind == kSpin && law > 0) return two(kSpeed, kLength, true);
    if (law < 2) return two(kind, kPure, law == 1);
    const Quantity efficiency = variable(kPure, true);
    return times(efficiency, make(kind, depth));
  }

  Random physics_, writing_;
  std::string text_;
  int count_ = 0;
};

TEST(Units, GiveOneAnswerHoweverAModelIsWritten) {
  constexpr std::uint64_t kModels = 600, kWritings = 5;
  std::uint64_t accepted = 0;
  for (std::uint64_t seed = 0; seed < kModels * kWritings; ++seed) {
    const auto [text, expected] = Author(Random(seed / kWritings), Random(~seed)).model();
    try {
      const double result =
          result_of(*service::read_model(service::parse_toml(text, "m.toml")), "y");
      ASSERT_NEAR(result, expected, 1e-7 * std::abs(expected)) << text;
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_EQ(std::string_view(error.what()).find("do not agree"), std::string::npos) << text;
    }
  }
  EXPECT_GT(accepted, kModels * kWritings * 2 / 3);  // Refusing everything would not do.
}

}  // namespace
}  // namespace twind
