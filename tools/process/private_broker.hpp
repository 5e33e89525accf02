#pragma once

#include <optional>
#include <string>

#include "sim_core/base/temp_folder.hpp"
#include "tools/process/child_process.hpp"

namespace twind::tools {

/// A loopback port that nothing listens on just now.
int free_port();

/// A mosquitto of our own on a free loopback port, set up as deploy/mosquitto.conf advises.
class PrivateBroker {
 public:
  /// Returns once it accepts connections. `settings` are further lines for its configuration.
  /// Throws std::runtime_error, with the remedy, if mosquitto is missing or will not start.
  explicit PrivateBroker(std::string settings = {});

  int port() const { return port_; }
  /// "mqtt://127.0.0.1:PORT"
  std::string url() const;
  /// What mosquitto has printed since it last started.
  std::string log() const;

  void stop();
  /// Starts it again on the same port, with no retained messages. Stops it first if it runs.
  void restart();

 private:
  bool launch();

  std::string settings_;
  TempFolder folder_;
  int port_ = 0;
  std::optional<ChildProcess> process_;
};

}  // namespace twind::tools
