#pragma once

#include <string>

#include "ingest/payload/source.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::service {

/// A key, column or JSON Pointer.
std::string read_field(const TomlValue& value);

absl::TimeZone read_zone(const TomlValue& value);

/// A `time` key in any of its forms. One that names no field amends `inherited`. One that does
/// starts afresh from `fresh`, since another field's unit and clock say nothing about it.
ingest::TimeSource read_time(const TomlValue& value, const ingest::TimeSource& inherited,
                             const ingest::StampFormat& fresh);

}  // namespace twind::service
