#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace twind::ingest::sparkplug {

using Restamp = std::function<std::uint64_t(std::uint64_t milliseconds)>;

/// The payload, uncompressed, with its own timestamp and those of its metrics replaced. All other
/// fields keep their bytes. Empty for a payload that cannot be read.
std::optional<std::string> restamped(std::string_view bytes, const Restamp& restamp);

}  // namespace twind::ingest::sparkplug
