#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/wire/payloads.hpp"

namespace twind::service {

// Each of these throws an InputError that names the key, its value and the remedy.

/// Refuses the value of a key that may be text. The key must be there.
[[noreturn]] void refuse_field(const Json& object, const std::string& key, std::string_view remedy);

/// Refuses any value, and shows it as JSON, so that text stands out where it does not belong.
[[noreturn]] void refuse_value(std::string_view key, const Json& value, std::string_view remedy);

/// Refuses any key that is not `known`.
void check_keys(const Json& object, const std::vector<std::string>& known);

/// Text such as "10s", or a number of seconds. Empty if the key is absent.
std::optional<Duration> duration_field(const Json& object, const std::string& key);

/// Of a value that may be a duration or a time. A number is an epoch from 1e9 on.
bool is_a_time(const Json& value);

/// Any stamp that a payload may have. A date that names no zone is in the twin's `zone`, or else in
/// that of its signals' stamps, and must be just one instant there. Empty if the key is absent.
std::optional<Time> time_field(const Json& object, const std::string& key, const TwinSpec& spec);

}  // namespace twind::service
