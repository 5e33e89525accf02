#include "tools/cli/connection_flags.hpp"

#include <cstdlib>

#include "ingest/logs/input_file.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::tools {

ingest::LinkOptions ConnectionOptions::with_password() const {
  ingest::LinkOptions whole = link;
  whole.password = read_secret(password_file, "TWIND_PASSWORD");
  return whole;
}

void add_connection_flags(std::vector<Flag>& flags, ConnectionOptions& options) {
  ingest::LinkOptions& link = options.link;
  flags.insert(
      flags.end(),
      {{"--broker URL", &link.brokers,
        "The MQTT broker (default mqtt://localhost:1883), or each node of a cluster", false,
        "TWIND_BROKER"},
       {"--username NAME", &link.username, "Who logs in to the broker", false, "TWIND_USERNAME"},
       {"--password-file FILE", &options.password_file,
        "Its first line is the password; or set TWIND_PASSWORD", false, "TWIND_PASSWORD_FILE"},
       {"--cafile FILE", &link.cafile, "Trust these authorities instead of the system's", false,
        "TWIND_CAFILE"},
       {"--cert FILE", &link.cert, "Our certificate, if the broker asks", false, "TWIND_CERT"},
       {"--key FILE", &link.key, "The certificate's private key", false, "TWIND_KEY"}});
}

std::string read_secret(const std::string& path, const char* variable) {
  if (path.empty()) {
    const char* value = std::getenv(variable);
    return value == nullptr ? "" : value;
  }
  ingest::InputFile file(path);
  const std::string_view secret = file.read_line().value_or("");
  if (secret.empty()) throw InputError({path, 1}, "this line is empty; put the secret on it");
  return std::string(secret);
}

}  // namespace twind::tools
