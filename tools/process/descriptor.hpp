#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include <unistd.h>

namespace twind::tools {

/// Owns an open file or socket.
class Descriptor {
 public:
  /// Takes the result of a call such as open(). If that failed, throws `failure` with the cause.
  Descriptor(int number, const std::string& failure) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), failure);
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace twind::tools
