#include "tools/process/private_broker.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "sim_core/base/text.hpp"
#include "tools/process/descriptor.hpp"

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

constexpr int kMostPortsTried = 5;
constexpr Duration kStartTimeout = 20s;
constexpr Duration kPollPeriod = 5ms;
constexpr std::string_view kLog = "mosquitto.log";

// "user root" keeps a mosquitto started by root from changing user, after which the kernel would
// no longer kill it along with us. Started by anyone else, it ignores the line.
constexpr std::string_view kConfiguration = R"(user root
set_tcp_nodelay true
max_queued_messages 1000000
listener {} 127.0.0.1
allow_anonymous true
{}
)";

void start_mosquitto(std::optional<ChildProcess>& process, const std::string& configuration,
                     const std::string& log) {
  // Debian keeps it in /usr/sbin, which is not on an ordinary user's PATH.
  for (const char* program : {"mosquitto", "/usr/sbin/mosquitto"}) {
    try {
      process.emplace(std::vector<std::string>{program, "-c", configuration},
                      ChildStreams{.output = log, .errors = log});
      return;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory &&
          error.code() != std::errc::permission_denied) {
        throw;
      }
    }
  }
  throw std::runtime_error(
      "cannot find mosquitto on PATH or in /usr/sbin; install it (sudo apt-get install mosquitto), "
      "or name a running broker with --broker");
}

}  // namespace

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot open a socket");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot find a free loopback port");
  }
  return ntohs(address.sin_port);
}

PrivateBroker::PrivateBroker(std::string settings) : settings_(std::move(settings)) {
  // Another program may take the port before mosquitto does.
  for (int tried = 0; tried < kMostPortsTried; ++tried) {
    port_ = free_port();
    if (launch()) return;
  }
  throw std::runtime_error(fmt::format("mosquitto would not start: {}", trimmed(log())));
}

std::string PrivateBroker::url() const { return fmt::format("mqtt://127.0.0.1:{}", port_); }

std::string PrivateBroker::log() const { return folder_.read(kLog); }

void PrivateBroker::stop() {
  if (process_) process_->stop();
  process_.reset();
}

void PrivateBroker::restart() {
  stop();
  if (launch()) return;
  throw std::runtime_error(fmt::format("mosquitto would not start again: {}", trimmed(log())));
}

bool PrivateBroker::launch() {
  const std::string text = fmt::format(kConfiguration, port_, settings_);
  start_mosquitto(process_, folder_.write("mosquitto.conf", text), folder_.file(kLog));
  // It logs this word once all its ports listen. A trial connection could reach another program.
  for (Duration waited{}; waited < kStartTimeout; waited += kPollPeriod) {
    if (process_->wait(kPollPeriod)) return false;
    if (log().find(" running\n") != std::string::npos) return true;
  }
  throw std::runtime_error(fmt::format("mosquitto did not start in time: {}", trimmed(log())));
}

}  // namespace twind::tools
