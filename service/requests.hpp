#pragma once

#include <string_view>

#include "service/payloads.hpp"

namespace twind {

class Twin;

inline constexpr std::size_t kLongestRequest = 65'536;  ///< In bytes.
inline constexpr std::size_t kMostHistoryRows = 10'000;

/// The body of a request: a JSON object, for which an empty payload also stands. Throws InputError.
Json parse_request(std::string_view payload);

/// The twin's corrected past. Times in request and reply have `skew` added. Throws InputError.
Json history_reply(const Twin& twin, const Json& request, Time now, Duration skew);

/// The samples, stamped `now`, for which a `set` request asks. Throws InputError.
std::vector<Sample> read_set(const Json& request, const Blueprint& blueprint, Time now);

}  // namespace twind
