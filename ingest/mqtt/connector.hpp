#pragma once

#include "ingest/mqtt/link_state.hpp"

namespace twind::ingest {

/// The life of a link's thread: connects, runs a session, and starts over until the link closes.
void stay_connected(LinkState& state);

}  // namespace twind::ingest
