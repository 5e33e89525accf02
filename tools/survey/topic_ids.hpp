#pragma once

/// Which level of a topic names the asset.

#include <map>
#include <string>
#include <vector>

#include "tools/survey/labels.hpp"

namespace twind::survey {

/// What the first message on a topic held.
struct TopicShape {
  std::vector<std::string> fields{};  ///< A few of those with numbers.
  bool names_signal = false;          ///< Its last level says what is read, and not of whom.
  bool has_id_field = false;
};

/// For each topic: its pattern, with {id} if it is one of a fleet; the asset, or else a name for a
/// single twin; and the name of a bare value. `asked` is the user's pattern, or "#".
///
/// The id is at the first of these: the user's {id}; the level that a known make of device uses;
/// the level in which topics with like fields differ; the last `+` of `asked`.
std::map<std::string, Owner> place_ids(const std::map<std::string, TopicShape>& topics,
                                       const std::string& asked);

}  // namespace twind::survey
