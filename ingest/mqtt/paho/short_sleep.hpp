#pragma once

#include <cstdint>

namespace twind::ingest {

/// After each silent second, Paho's receiving thread sleeps for 100 ms without watching its socket,
/// and no option stops that. So this program has its own usleep(), which Paho finds before the C
/// library's. On a thread that has called this, it sleeps for a millisecond at most.
void shorten_sleeps_of_this_thread();

/// How many it has cut short, which shows that Paho does call it.
std::uint64_t sleeps_shortened();

}  // namespace twind::ingest
