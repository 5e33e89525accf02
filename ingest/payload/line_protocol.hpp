#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/payload/json_document.hpp"

namespace twind::ingest {

/// Whether one of the text's first lines is InfluxDB line protocol.
bool is_line_protocol(std::string_view text);

/// As JsonDocument::parse. Each line becomes an object of an array, with its `measurement`, tags,
/// fields and `timestamp` side by side. A bad line is left out, and named.
bool read_line_protocol(std::string_view text, JsonDocument& document);

/// The keys that are tags on any of the text's lines.
std::set<std::string> line_protocol_tags(std::string_view text);

/// The parts of the text that are its lines' timestamps, in order.
std::vector<std::string_view> line_protocol_stamps(std::string_view text);

}  // namespace twind::ingest
