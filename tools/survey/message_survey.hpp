#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ingest/message.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {

inline constexpr std::size_t kMostMessages = 10'000;
inline constexpr std::size_t kMostSampleBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMostTopics = 1'000;

/// The first messages from a broker or a recording.
class MessageSample {
 public:
  /// `asked` is the user's topic, or "#". It must have no fault.
  explicit MessageSample(std::string asked) : asked_(std::move(asked)) {}

  /// What to subscribe to.
  std::vector<std::string> filters() const;

  /// Passes over twind's own output, unless that was asked for. False once the sample is full.
  bool add(ingest::Message message);

  const std::vector<ingest::Message>& messages() const { return messages_; }

  Survey survey() const;

 private:
  bool is_full() const { return messages_.size() >= kMostMessages || bytes_ >= kMostSampleBytes; }

  std::string asked_;
  std::vector<ingest::Message> messages_;
  std::size_t bytes_ = 0;
};

}  // namespace twind::survey
