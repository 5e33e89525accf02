#pragma once

/// The fields of a record that are no readings, but say whose and what its readings are.

#include <cstddef>
#include <optional>
#include <string>

#include "tools/survey/records.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {

/// Each is an index into the record's leaves.
struct Labels {
  std::optional<std::size_t> tag{};      ///< Says what the readings are of.
  std::optional<std::size_t> value{};    ///< The one reading, where the tag is its name.
  std::optional<std::size_t> quality{};  ///< False marks a bad reading.
  std::optional<std::size_t> id{};
  std::optional<std::size_t> unit{};

  /// Whether this leaf may be a reading.
  bool leaves_free(const Record& record, std::size_t leaf) const;
};

/// A field that is called just `id` may number messages or rows, so it counts only if `trusts_id`.
Labels find_labels(const Record& record, bool trusts_id);

/// Where a record's readings are, and whose.
struct Owner {
  Address address{};    ///< But for its `field`.
  std::string asset{};  ///< Empty if nothing in the record or its topic says.
  std::string name{};   ///< What a generic value is of.
};

/// Adds what the labels say to what the topic has said. Empty if a twin would not take the record.
std::optional<Owner> owner_of(const Record& record, const Labels& labels, Owner by_topic);

/// The signal that a leaf is a reading of, as Survey::find_or_add gives it.
Signal* signal_of(Survey& survey, const Owner& owner, const Record& record, const Labels& labels,
                  std::size_t leaf);

}  // namespace twind::survey
