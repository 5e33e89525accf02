#pragma once

/// What the name of a field, a column or a topic's level says about what it holds.

#include <string>
#include <string_view>

namespace twind::survey {

/// In lower case, with no separators: "motorspeed" for "Motor Speed" and "motor_speed".
std::string folded(std::string_view name);

/// Such as "value", which leaves it to a tag, a parent or a topic to say of what.
bool is_generic_name(std::string_view name);

/// How surely a field of this name tells assets apart. 0 is not at all.
int id_rank(std::string_view name);

/// How surely one says which signal a generic value is of.
int tag_rank(std::string_view name);

/// How surely one holds the time of a reading.
int stamp_rank(std::string_view name);

/// Whether it is about the device or its link, or counts or numbers things: "rssi", "seq".
bool is_housekeeping(std::string_view name);

struct NameAndUnit {
  std::string stem{};      ///< Folded.
  std::string unit{};      ///< As twind spells it. Empty if the name has none.
  bool is_stated = false;  ///< It cannot be anything but a unit, as it is in brackets or the like.
};

/// "speed" and "rpm" for "speed_rpm", "speedRpm", "Speed (rpm)" and "speed in rpm".
NameAndUnit split_unit(std::string_view name);

/// "degC" for "C", and so on. Any other text is as it stands.
std::string unit_spelling(std::string_view written);

}  // namespace twind::survey
