#include "tools/cli/flag_value.hpp"

#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>

#include <fmt/core.h>

#include "ingest/payload/value.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools {
namespace {

/// Reads one value into a field of any type.
struct Reader {
  const std::string& text;
  std::string_view label;

  [[noreturn]] void refuse(std::string_view remedy) const {
    throw InputError(fmt::format("{} cannot be {}; {}", label, in_quotes(text), remedy));
  }

  template <class Number>
  bool read_number(Number& number) const {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc{} && stop == end;
  }

  void operator()(std::string* field) const { *field = text; }
  void operator()(std::vector<std::string>* field) const { field->push_back(text); }

  void operator()(bool* field) const {
    const ingest::Value value = ingest::parse_value(text);
    if (value.kind != ingest::Value::Kind::number) refuse("write true or false");
    *field = value.number != 0;
  }

  template <std::integral Integer>
  void operator()(Integer* field) const {
    if (read_number(*field)) return;
    refuse(fmt::format("write a whole number from 0 to {}", std::numeric_limits<Integer>::max()));
  }

  void operator()(double* field) const {
    if (!read_number(*field) || !std::isfinite(*field)) refuse("write a number such as 2 or 0.5");
  }

  void operator()(Duration* field) const {
    const auto duration = parse_duration(text);
    if (!duration) refuse(kDurationHelp);
    *field = *duration;
  }

  template <class Held>
  void operator()(std::optional<Held>* field) const {
    (*this)(&field->emplace());
  }
};

struct Shower {
  std::string operator()(const std::string* field) const { return *field; }
  std::string operator()(const std::vector<std::string>*) const { return ""; }
  std::string operator()(const bool*) const { return ""; }
  std::string operator()(const Duration* field) const {
    return *field == Duration::zero() ? "" : describe(*field);
  }

  template <class Number>
  std::string operator()(const Number* field) const {
    return *field == 0 ? "" : fmt::format("{}", *field);
  }

  template <class Held>
  std::string operator()(const std::optional<Held>* field) const {
    return *field ? (*this)(&**field) : "";
  }
};

}  // namespace

void set_field(const Flag::Field& field, const std::string& text, std::string_view label) {
  std::visit(Reader{text, label}, field);
}

std::string show_field(const Flag::Field& field) {
  return std::visit([](const auto* held) { return Shower{}(held); }, field);
}

}  // namespace twind::tools
