#pragma once

#include "service/twin/past.hpp"
#include "service/twin/retrace.hpp"
#include "service/wire/payloads.hpp"

namespace twind::service {

class Twin;

/// `id`, `time`, `values` and any `sd` of the rows, as columns. `latest` has those of `quantities`.
Json rows_payload(const std::string& id, const std::vector<Quantity>& quantities,
                  const std::vector<PastChunk>& earlier, const PastRows& latest, Duration skew);

/// A `history` request under way. It does not refer to its twin, so all after its construction can
/// be done on any thread. Times in request and reply have `skew` added.
class HistoryAnswer {
 public:
  /// Throws InputError.
  HistoryAnswer(const Twin& twin, const Json& request, Time now, Duration skew);

  /// To be put to the store before the twin next moves, so that the two halves meet.
  const PastQuery& query() const { return query_; }

  /// How many it has copied.
  std::size_t samples() const { return window_.samples(); }

  /// Works out the rows in the rollback window, as Retrace::run. Returns whether it has them all,
  /// which a reply needs.
  bool run();

  /// The reply where there is no store.
  Json reply() const;

  /// The stored rows, then the window's, and the events. Throws InputError for too many rows.
  Json reply(const StoredPast& stored) const;

 private:
  std::vector<Time> plan(const Twin& twin, const Json& request, Time now);

  PastQuery query_;
  Duration skew_;
  std::shared_ptr<const Blueprint> blueprint_;
  Retrace window_;
};

}  // namespace twind::service
