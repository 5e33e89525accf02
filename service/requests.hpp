#pragma once

#include <string_view>

#include "service/past.hpp"
#include "service/payloads.hpp"

namespace twind {

class Twin;

inline constexpr std::size_t kLongestRequest = 65'536;  ///< In bytes.
inline constexpr const char* kSetNotAllowed = "set is refused; start twind run with --allow-set";

/// The body of a request: a JSON object, for which an empty payload also stands. Throws InputError.
Json parse_request(std::string_view payload);

/// A `history` request, answered as far as the rollback window goes. It does not refer to its twin,
/// so the rest can be done on any thread. Times in request and reply have `skew` added.
class HistoryAnswer {
 public:
  /// Throws InputError.
  HistoryAnswer(const Twin& twin, const Json& request, Time now, Duration skew);

  /// To be put to the store before the twin next moves, so that the two halves meet.
  const PastQuery& query() const { return query_; }

  /// The reply where there is no store.
  Json reply() const;

  /// The stored rows, then the window's, and the events. Throws InputError for too many rows.
  Json reply(const StoredPast& stored) const;

 private:
  Json rows_payload(const std::vector<PastChunk>& earlier) const;

  PastQuery query_;
  Duration skew_;
  PastChunk window_;
};

/// The samples, stamped `now`, for which a `set` request asks. Throws InputError.
std::vector<Sample> read_set(const Json& request, const Blueprint& blueprint, Time now);

}  // namespace twind
