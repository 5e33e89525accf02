#pragma once

#include "service/store/batch.hpp"
#include "service/twin/past_recorder.hpp"

namespace twind::service {

class Sql;

/// Adds the rows that are later than all the twin has, so that chunks never overlap.
void append_past(Sql& sql, const std::string& id, const PastChunk& chunk);

/// Thins the overdue chunks of one twin. False if no twin has any.
bool thin_past(Sql& sql, Time now);

/// Answers a query from the tables, and from `unwritten`, some of which may have reached them by
/// now. `last_batch` is the last batch whose events are not in `unwritten`.
StoredPast select_past(Sql& sql, const PastQuery& query, const StoredPast& unwritten,
                       std::int64_t last_batch);

}  // namespace twind::service
