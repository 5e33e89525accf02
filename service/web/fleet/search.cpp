#include "service/web/fleet/search.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <iterator>

#include <absl/strings/ascii.h>
#include <boost/locale/utf.hpp>

#include "sim_core/base/text.hpp"

namespace twind::service {

std::string case_folded(std::string_view text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr || std::ranges::all_of(text, absl::ascii_isascii)) return lower_case(text);
  std::string folded;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::optional<char32_t> character = take_character(text);
    if (!character) {
      folded += before.substr(0, before.size() - text.size());
      continue;
    }
    // By way of the capital, which a letter's forms share: σ and ς, or µ and μ.
    const wint_t lower = towlower_l(towupper_l(*character, unicode), unicode);
    if (lower == U'ß') {
      folded += "ss";  // Its capital is two letters, which libc cannot give.
    } else {
      boost::locale::utf::utf_traits<char>::encode(lower, std::back_inserter(folded));
    }
  }
  return folded;
}

bool Search::is_in(std::string_view text) const {
  return wanted_.empty() || case_folded(text).find(wanted_) != std::string::npos;
}

std::optional<std::string> Search::place_in(const TwinSpec& spec) const {
  if (is_in(spec.model) || is_in(spec.description)) return "";
  const auto among = [&](const auto& variables) -> std::optional<std::string> {
    for (const auto& one : variables) {
      if (is_in(one.name) || is_in(one.description))
        return one.description.empty() ? one.name : one.name + ": " + one.description;
    }
    return std::nullopt;
  };
  const Blueprint& blueprint = *spec.blueprint;
  if (auto place = among(blueprint.quantities)) return place;
  for (std::size_t i = 0; i < blueprint.channels.size(); ++i) {
    const std::string &name = blueprint.channels[i].name, &field = spec.sources[i].field;
    if (is_in(name)) return name;
    if (is_in(field)) return std::string(name).append(": ").append(field);
  }
  return among(blueprint.settables);
}

}  // namespace twind::service
