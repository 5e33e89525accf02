#include "ingest/topics/topic_tree.hpp"

#include <algorithm>

#include "ingest/topics/topic_levels.hpp"

namespace twind::ingest {
namespace {

// Trying this many is quicker than narrowing them down.
constexpr std::size_t kFewPatterns = 2;

}  // namespace

void TopicTree::add(std::string_view pattern, std::uint32_t number) {
  all_.push_back(number);
  std::uint32_t at = 0;
  for (TopicLevels levels(pattern); !levels.done();) {
    const std::string_view level = levels.next();
    Branch& branch = branches_[at];
    if (level == "#") return branch.open.push_back(number);
    const auto fresh = static_cast<std::uint32_t>(branches_.size());
    if (level == "+" && branch.any == 0) branch.any = fresh;
    at = level == "+" ? branch.any : branch.named.add(level, fresh);
    if (at == fresh) branches_.emplace_back();
  }
  branches_[at].ending.push_back(number);
}

std::span<const std::uint32_t> TopicTree::candidates(std::string_view topic) const {
  if (!all_.empty() && all_.front() == all_.back()) return std::span(all_).first(1);
  if (all_.size() <= kFewPatterns) return all_;
  const auto take = [this](const std::vector<std::uint32_t>& numbers) {
    found_.insert(found_.end(), numbers.begin(), numbers.end());
  };
  found_.clear();
  reached_ = {0};
  for (TopicLevels levels(topic); !levels.done() && !reached_.empty(); reached_.swap(next_)) {
    const std::string_view level = levels.next();
    next_.clear();
    for (const std::uint32_t at : reached_) {
      const Branch& branch = branches_[at];
      take(branch.open);
      if (branch.any != 0) next_.push_back(branch.any);
      branch.named.find(level, [this](std::uint32_t to, std::string_view) { next_.push_back(to); });
    }
  }
  for (const std::uint32_t at : reached_) {
    take(branches_[at].open);  // "a/#" matches "a" too.
    take(branches_[at].ending);
  }
  std::ranges::sort(found_);
  found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  return found_;
}

}  // namespace twind::ingest
