#include "service/web/http.hpp"

#include <algorithm>
#include <charconv>

#include <absl/strings/str_split.h>

#include "service/wire/payloads.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::service {

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw InputError(
            "a % in a URL needs two hex digits after it; write %25 for the sign itself");
      }
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

HttpQuery parse_query(std::string query) {
  std::ranges::replace(query, '+', ' ');
  HttpQuery fields;
  const std::vector<std::string> parts = absl::StrSplit(query, '&', absl::SkipEmpty());
  for (const std::string_view part : parts) {
    const std::size_t mark = part.find('=');
    fields[percent_decoded(part.substr(0, mark))] =
        mark == std::string_view::npos ? "" : percent_decoded(part.substr(mark + 1));
  }
  return fields;
}

HttpReply http_error(unsigned status, const std::string& message) {
  return {status, to_text({{"error", message}})};
}

}  // namespace twind::service
