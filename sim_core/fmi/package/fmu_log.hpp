#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace twind::fmi {

using OnLine = std::function<void(const std::string&)>;

/// What one loaded binary says, through its logger or by printing. Each line is passed on once.
class FmuLog {
 public:
  static constexpr std::size_t kMostLines = 100;
  static constexpr std::size_t kLongestLine = 1000;  // bytes

  /// With no `on_line`, nothing is passed on.
  explicit FmuLog(OnLine on_line) : on_line_(std::move(on_line)) {}

  void say(std::string_view text);
  void print(std::string_view text);

  /// The first thing said in the present call, or the last one made.
  const std::string& complaint() const { return complaint_; }

  void forget_complaint() { complaint_.clear(); }

 private:
  OnLine on_line_;
  std::string complaint_, printed_;
  std::set<std::string> told_;
};

}  // namespace twind::fmi
