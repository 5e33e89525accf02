#include "ingest/mqtt/paho/fast_path.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <utility>

#include <dlfcn.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

namespace twind::ingest {
namespace {

/// The most that one TLS record holds. A longer message is Paho's, whose cost is then no matter.
constexpr std::size_t kPeekBytes = 16U << 10U;
/// Paho's lock is held meanwhile, so nothing is sent.
constexpr std::size_t kMostBytesInARun = 4 * kPeekBytes;
/// Paho must see a packet now and then, or it would take a busy broker for a silent one.
constexpr std::chrono::milliseconds kLongestOpening{100};

/// A socket as Paho reads it. It never blocks.
struct PahoSocket {
  int descriptor = -1;
  SSL* tls = nullptr;

  bool operator==(const PahoSocket&) const = default;

  ssize_t peek(void* bytes, std::size_t size) const {
    if (tls != nullptr) return SSL_peek(tls, bytes, static_cast<int>(size));
    return recvfrom(descriptor, bytes, size, MSG_PEEK, nullptr, nullptr);
  }

  ssize_t read(void* bytes, std::size_t size, int flags = 0) const {
    if (tls == nullptr) return recvfrom(descriptor, bytes, size, flags, nullptr, nullptr);
    static const auto original =
        reinterpret_cast<decltype(&SSL_read)>(dlsym(RTLD_NEXT, "SSL_read"));
    return original(tls, bytes, static_cast<int>(size));
  }
};

thread_local PahoSocket socket_last_read;
thread_local PahoSocket socket_between_packets;
thread_local std::chrono::steady_clock::time_point path_opened;

// Paho receives on one thread for all its clients, but each of them ends on another.
std::mutex open_path_mutex;
const FastPath* open_path = nullptr;
std::atomic<std::uint64_t> fast_messages = 0;

/// If that leaves nothing for Paho, the result is that of the read which found so.
std::optional<ssize_t> take_run(const PahoSocket& socket) {
  if (std::chrono::steady_clock::now() - path_opened > kLongestOpening) return std::nullopt;
  const std::lock_guard lock(open_path_mutex);
  static std::array<char, kPeekBytes> bytes;
  for (std::size_t run = 0; open_path != nullptr && run < kMostBytesInARun;) {
    const ssize_t seen = socket.peek(bytes.data(), bytes.size());
    if (seen <= 0) return seen;
    const std::size_t taken = open_path->take({bytes.data(), static_cast<std::size_t>(seen)});
    if (taken == 0) break;
    if (std::cmp_not_equal(socket.read(bytes.data(), taken), taken)) {
      errno = ECONNABORTED;
      return -1;
    }
    run += taken;
  }
  return std::nullopt;
}

ssize_t read_behind_fast_path(const PahoSocket& socket, void* bytes, std::size_t size, int flags) {
  socket_last_read = socket;
  if (socket == socket_between_packets) {
    // A Paho that read more than a header's byte here would be reading ahead by itself.
    if (const auto result = size == 1 ? take_run(socket) : std::nullopt) return *result;
    socket_between_packets = {};
  }
  return socket.read(bytes, size, flags);
}

}  // namespace

FastPath::FastPath(bool has_properties, Deliver deliver)
    : has_properties_(has_properties), deliver_(std::move(deliver)) {}

FastPath::~FastPath() {
  const std::lock_guard lock(open_path_mutex);
  if (open_path == this) open_path = nullptr;
}

void FastPath::open() {
  socket_between_packets = socket_last_read;
  path_opened = std::chrono::steady_clock::now();
  const std::lock_guard lock(open_path_mutex);
  open_path = this;
}

std::size_t FastPath::take(std::string_view bytes) const {
  const std::size_t size = bytes.size();
  while (std::optional<Publication> publication = take_publication(bytes, has_properties_)) {
    publication->message.arrival = std::chrono::system_clock::now();  // It may become a stamp.
    ++fast_messages;
    deliver_(std::move(*publication));
  }
  return size - bytes.size();
}

std::uint64_t messages_on_fast_path() { return fast_messages; }

}  // namespace twind::ingest

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the libraries' names differ.
extern "C" [[gnu::visibility("default")]] ssize_t recv(int descriptor, void* bytes, size_t size,
                                                       int flags) {
  return twind::ingest::read_behind_fast_path({.descriptor = descriptor}, bytes, size, flags);
}

extern "C" [[gnu::visibility("default")]] int SSL_read(SSL* tls, void* bytes, int size) {
  return static_cast<int>(
      twind::ingest::read_behind_fast_path({.tls = tls}, bytes, static_cast<size_t>(size), 0));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
