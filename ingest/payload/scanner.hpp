#pragma once

#include <cstddef>
#include <string_view>

namespace twind::ingest {

/// Takes text apart from the left. Each step consumes what it names, if that comes next.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  /// The next character, not consumed; '\0' at the end.
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  /// -1 for '-', 1 for '+' and 0 for neither.
  int sign() {
    if (take('-')) return -1;
    return take('+') ? 1 : 0;
  }

  std::string_view digits() {
    return run([](char c) { return c >= '0' && c <= '9'; });
  }

  std::string_view letters() {
    return run([](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  }

  void skip_spaces() {
    run([](char c) { return c == ' '; });
  }

 private:
  template <class Belongs>
  std::string_view run(Belongs belongs) {
    std::size_t length = 0;
    while (length < rest_.size() && belongs(rest_[length])) ++length;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace twind::ingest
