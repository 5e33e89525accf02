#pragma once

#include <string_view>

#include "service/wire/payloads.hpp"

namespace twind::service {

inline constexpr std::size_t kLongestRequest = 65'536;  ///< In bytes.
inline constexpr std::size_t kLongestRequestFile = std::size_t{64} << 20U;
inline constexpr const char* kSetNotAllowed = "set is refused; start twind run with --allow-set";

/// The body of a request: a JSON object, for which an empty payload also stands. Throws InputError.
Json parse_request(std::string_view payload, std::size_t longest = kLongestRequest);

/// The samples, stamped `now`, for which a `set` request asks. Throws InputError.
std::vector<Sample> read_set(const Json& request, const Blueprint& blueprint, Time now);

}  // namespace twind::service
