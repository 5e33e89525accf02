#include "ingest/payload/pattern_set.hpp"

#include <algorithm>

#include "ingest/topics/topic_pattern.hpp"

namespace twind::ingest {

std::uint32_t PatternSet::add(std::string_view pattern, std::uint32_t number) {
  Shape own;
  if (const std::size_t mark = pattern.find(kIdMark); mark != std::string_view::npos) {
    own = {true, mark, pattern.size() - mark - kIdMark.size()};
  }
  auto shape = std::ranges::find_if(shapes_, [&](const Shape& known) {
    return known.has_id == own.has_id && known.before == own.before && known.after == own.after;
  });
  if (shape == shapes_.end()) shape = shapes_.insert(shape, own);
  return shape->numbers.try_emplace(fill_id(pattern, ""), number).first->second;
}

std::optional<std::uint32_t> PatternSet::Shape::find(std::string_view text) const {
  if (has_id && text.size() <= before + after) return std::nullopt;
  std::string ends;
  if (has_id) text = ends.append(text.substr(0, before)).append(text.substr(text.size() - after));
  const auto found = numbers.find(text);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace twind::ingest
