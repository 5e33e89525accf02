#pragma once

#include "ingest/payload/json_document.hpp"

namespace twind::ingest {

/// Whether the document is a SenML pack (RFC 8428), by its first record.
bool is_senml(const JsonDocument& document);

/// As JsonDocument::parse. Each record gets the base name, time, unit and value that are in force.
/// It also gets a `timestamp`, and its value under its name, with and without the base name.
bool resolve_senml(const JsonDocument& pack, Time arrival, JsonDocument& resolved);

}  // namespace twind::ingest
