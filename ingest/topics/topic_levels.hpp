#pragma once

#include <string_view>

namespace twind::ingest {

/// The levels of a topic, one at a time. "a/" has two, the second of them empty.
class TopicLevels {
 public:
  explicit TopicLevels(std::string_view topic) : rest_(topic) {}

  bool done() const { return done_; }

  std::string_view next() {
    const std::size_t slash = rest_.find('/');
    const std::string_view level = rest_.substr(0, slash);
    done_ = slash == std::string_view::npos;
    rest_.remove_prefix(done_ ? rest_.size() : slash + 1);
    return level;
  }

 private:
  std::string_view rest_;
  bool done_ = false;
};

}  // namespace twind::ingest
