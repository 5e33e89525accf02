#pragma once

#include <string>

#include "ingest/payload/source.hpp"
#include "service/files/toml_file.hpp"

namespace twind {

/// A key, column or JSON Pointer.
std::string read_field(const TomlValue& value);

absl::TimeZone read_zone(const TomlValue& value);

/// A `time` key in any of its forms. One that names no field amends `inherited`. One that does
/// starts afresh from `fresh`, since another field's unit and clock say nothing about it.
TimeSource read_time(const TomlValue& value, const TimeSource& inherited, const StampFormat& fresh);

}  // namespace twind
