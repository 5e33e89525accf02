#pragma once

#include <string>
#include <vector>

#include "ingest/mqtt/link.hpp"
#include "tools/cli/command_line.hpp"

namespace twind::tools {

struct ConnectionOptions {
  ingest::LinkOptions link{};
  std::string password_file{};

  /// Reads the password. Throws InputError.
  ingest::LinkOptions with_password() const;
};

/// Adds the broker, the login and the TLS files.
void add_connection_flags(std::vector<Flag>& flags, ConnectionOptions& options);

/// The first line of the file, or else the variable. Never a flag, which any user could see.
std::string read_secret(const std::string& path, const char* variable);

}  // namespace twind::tools
