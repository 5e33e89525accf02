#include "service/store/store_writer.hpp"

#include <filesystem>
#include <utility>

#include <spdlog/spdlog.h>

#include "ingest/clocks/stamp.hpp"
#include "service/store/past_table.hpp"
#include "service/store/writer_thread.hpp"
#include "service/twin/twin.hpp"

namespace twind::service {
namespace {

constexpr std::size_t kRunsInARound = std::chrono::seconds(30) / StoreWriter::kPeriod;
/// With nothing else to write, the clock is written this often.
constexpr std::size_t kMostQuietRuns = std::chrono::seconds(1) / StoreWriter::kPeriod;
/// Snapshots in one run(), besides the round's.
constexpr std::size_t kMostUrgent = 1000;
constexpr std::size_t kMostUnsaved = 250;

// A snapshot holds the whole journal, which may be long while a gap is open. Beyond kFreeSamples,
// each run pays for twice the samples that it logs, so that the writing stays in proportion.
constexpr std::size_t kFreeSamples = 4096;
constexpr std::size_t kLeastPayment = 400;
// After so many, a twin's log is cut short whatever its snapshot costs.
constexpr std::size_t kMostLogged = 500'000;
// At a stop, the log does for long journals beyond this many samples in all.
constexpr std::size_t kMostSamplesAtAStop = 2'000'000;

// A sound link may not know for this long that it is still up.
constexpr Duration kLongestDoubt = std::chrono::seconds(30);

// For Batch::bytes, which need only be roughly right.
constexpr std::size_t kBytesOfARecord = 16'384;
constexpr std::size_t kBytesOfAnEvent = 256;

bool has_news(const Batch& batch) {
  return batch.bytes > 0 || batch.covered > 0 || batch.filters || !batch.forgotten.empty() ||
         !batch.shelved.empty();
}

}  // namespace

StoreWriter::StoreWriter(const StoreOptions& options)
    // SQLite gives a meaning of its own to some relative names, such as ":memory:".
    : path_(std::filesystem::absolute(options.path)),
      writer_(std::make_unique<WriterThread>(path_, options.keep)),
      resumption_(writer_->file().resumption()),
      skew_(resumption_.skew) {
  writer_->file().claim(options.shard);
  dormant_ = writer_->file().dormant();
  open_.number = writer_->file().last_batch() + 1;
}

StoreWriter::~StoreWriter() = default;

void StoreWriter::restore(const std::function<void(Snapshot)>& visit) {
  writer_->file().restore(visit);
}

void StoreWriter::follow(Twin& twin) {
  twin.record_past();
  followed_[twin.id()] = {.twin = &twin};
  open_.forgotten.erase(twin.id());
  unsaved_.push_back(twin.id());
  if (const auto woken = dormant_.extract(twin.id())) {
    log_.warn("dormant", std::chrono::system_clock::now(),
              fmt::format("{}: goes on from a snapshot that has lain unused in {} since {}",
                          twin.id(), path_, ingest::format_time(woken.mapped() + skew_)));
  }
}

void StoreWriter::forget(const std::string& id) {
  const auto found = followed_.find(id);
  if (found == followed_.end()) return;
  take_past(*found->second.twin);
  open_.forgotten.insert(id);
  open_.shelved.erase(id);
  followed_.erase(found);
}

void StoreWriter::admitted(const std::string& id, const Sample& sample) {
  const auto found = followed_.find(id);
  if (found == followed_.end()) return;
  Followed& followed = found->second;
  followed.changed = true;
  if (needs_snapshot(followed)) hurry(id, followed);
  if (!followed.logging) return;
  if (std::exchange(followed.batch, open_.number) != open_.number) {
    followed.slot = open_.log.size();
    open_.log.push_back({id, {}});
  }
  open_.log[followed.slot].samples.push_back(sample);
  open_.bytes += sizeof sample;
  ++followed.logged;
}

void StoreWriter::save_soon(const std::string& id) {
  if (const auto found = followed_.find(id); found != followed_.end()) hurry(id, found->second);
}

void StoreWriter::announced(const std::string& id, const Notice& notice) {
  save_soon(id);
  if (open_.bytes >= WriterThread::kMostBytes) return;
  open_.events.push_back({id, notice.time - skew_, notice});
  open_.bytes += kBytesOfAnEvent;
}

void StoreWriter::relieve(Twin& twin) {
  if (failing_) {
    twin.recorder()->thin_rows();
  } else if (has_room()) {
    take_past(twin);
  }
}

void StoreWriter::subscribed(std::vector<std::string> filters) {
  open_.filters = std::move(filters);
}

void StoreWriter::run(Time now, Duration skew) {
  skew_ = skew;
  check_writer();
  const WriterThread::Status status = writer_->status();
  writer_bytes_ = status.bytes;
  if (status.full) return drop_log();
  std::size_t payment = kLeastPayment;
  for (const LoggedSamples& logged : open_.log) payment += 2 * logged.samples.size();
  for (std::size_t* debt : {&round_debt_, &urgent_debt_}) *debt -= std::min(*debt, payment);
  snapshot_urgent(now);
  snapshot_unsaved(now);
  continue_round(now);
  if (resaving_ && whole_at_ == 0 && unsaved_.empty()) whole_at_ = open_.number;
  if (has_news(open_) || ++quiet_runs_ >= kMostQuietRuns) hand_over(now, skew);
}

void StoreWriter::flush() { writer_->flush(); }

void StoreWriter::close(Time now, Duration skew) {
  flush();
  std::size_t spent = 0;
  for (auto& [id, followed] : followed_) {
    if (!is_due(followed)) continue;
    const std::size_t cost = needs_snapshot(followed) ? 0 : cost_of(followed);
    if (spent + cost > kMostSamplesAtAStop) continue;
    spent += cost;
    snapshot(followed, now);
    if (open_.snapshots.size() < kMostUrgent && open_.bytes < WriterThread::kMostBytes / 2)
      continue;
    hand_over(now, skew);
    flush();
    if (writer_->status().full) break;
  }
  hand_over(now, skew);
  flush();
  followed_.clear();
  if (const WriterThread::Status status = writer_->status(); status.written + 1 < open_.number) {
    failing_ = true;
    spdlog::error("{}: cannot write the store ({}), so a restart goes on from its last good write",
                  path_, status.error);
  }
}

PastReader StoreWriter::read_past(const PastQuery& query) {
  if (const auto found = followed_.find(query.id); found != followed_.end()) {
    take_past(*found->second.twin);
  }
  StoredPast unwritten;
  const auto gather = [&](const Batch& batch) {
    for (const KeptPast& past : batch.pasts) {
      if (past.id == query.id) unwritten.chunks.push_back(past.chunk);
    }
    for (const KeptEvent& event : batch.events) {
      if (event.id == query.id && event.time >= query.from && event.time <= query.to) {
        unwritten.events.push_back(event.notice);
      }
    }
  };
  const WriterThread::Queue queue = writer_->unwritten();
  for (const auto& batch : queue) gather(*batch);
  gather(open_);
  const std::int64_t last_batch = (queue.empty() ? open_.number : queue.front()->number) - 1;
  return [path = path_, query, unwritten = std::move(unwritten), last_batch] {
    return read_stored_past(path, query, unwritten, last_batch);
  };
}

// A line moves on by its own events, with no sample to say so.
bool StoreWriter::is_due(const Followed& followed) {
  return followed.changed || followed.twin->timeline().oldest() != followed.oldest;
}

/// Whether its log is of no use without a new one.
bool StoreWriter::needs_snapshot(const Followed& followed) {
  return !followed.logging || followed.twin->clock_lessons() != followed.lessons ||
         followed.logged > kMostLogged;
}

std::size_t StoreWriter::cost_of(const Followed& followed) {
  return std::max(followed.twin->timeline().journal().size(), kFreeSamples) - kFreeSamples;
}

/// For what can wait: it leaves most of the writer's queue to what cannot.
bool StoreWriter::has_room() const {
  return open_.bytes + writer_bytes_ < WriterThread::kMostBytes / 2;
}

void StoreWriter::hurry(const std::string& id, Followed& followed) {
  followed.changed = true;
  if (!std::exchange(followed.urgent, true)) urgent_.push_back(id);
}

void StoreWriter::take_past(Twin& twin) {
  // While nothing can be handed over, rows stay in the twin, which thins them.
  if (open_.bytes >= WriterThread::kMostBytes && open_.snapshots.empty()) return;
  PastRows rows = twin.recorder()->take_rows();
  if (rows.times.empty()) return;
  const auto& blueprint = twin.spec().blueprint;
  open_.bytes += rows.times.size() * 2 *
                 (sizeof(std::vector<double>) + blueprint->quantities.size() * sizeof(double));
  open_.pasts.push_back({twin.id(), {{blueprint, &blueprint->quantities}, std::move(rows)}});
}

void StoreWriter::snapshot(Followed& followed, Time now) {
  Twin& twin = *followed.twin;
  const Snapshot& snapshot = open_.snapshots.emplace_back(twin.remember(now));
  open_.bytes += kBytesOfARecord + snapshot.journal.size() * sizeof(Sample);
  take_past(twin);
  followed = {.twin = &twin,
              .logging = true,
              .changed = false,
              .oldest = twin.timeline().oldest(),
              .lessons = twin.clock_lessons()};
}

void StoreWriter::snapshot_urgent(Time now) {
  for (std::size_t left = std::min(urgent_.size(), kMostUrgent); left > 0 && has_room(); --left) {
    const auto found = followed_.find(urgent_.front());
    urgent_.pop_front();
    if (found == followed_.end() || !is_due(found->second)) continue;
    const std::size_t cost = cost_of(found->second);
    if (cost > 0 && urgent_debt_ > 0 && found->second.logging) {
      urgent_.push_back(found->first);
      continue;
    }
    urgent_debt_ += cost;
    snapshot(found->second, now);
  }
}

void StoreWriter::snapshot_unsaved(Time now) {
  const std::size_t enough = open_.snapshots.size() + kMostUnsaved;
  for (; !unsaved_.empty() && open_.snapshots.size() < enough && has_room(); unsaved_.pop_front()) {
    const auto found = followed_.find(unsaved_.front());
    if (found != followed_.end() && is_due(found->second)) snapshot(found->second, now);
  }
}

void StoreWriter::continue_round(Time now) {
  if (round_runs_ == 0) {
    round_.clear();
    round_.reserve(followed_.size());
    for (const auto& [id, followed] : followed_) round_.push_back(id);
    round_start_ = open_.number;
  }
  round_runs_ = std::min(round_runs_ + 1, kRunsInARound);
  for (; round_next_ < round_.size() * round_runs_ / kRunsInARound; ++round_next_) {
    const auto found = followed_.find(round_[round_next_]);
    if (found == followed_.end() || !is_due(found->second)) continue;
    const std::size_t cost = cost_of(found->second);
    if (!has_room() || (cost > 0 && round_debt_ > 0)) return;
    round_debt_ += cost;
    snapshot(found->second, now);
  }
  if (round_runs_ < kRunsInARound) return;
  round_runs_ = round_next_ = 0;
  // A twin that still waits for its snapshot may need samples from before the round.
  if (unsaved_.empty()) open_.covered = round_start_;
}

void StoreWriter::hand_over(Time now, Duration skew) {
  open_.now = now;
  open_.skew = skew;
  if (heard_until_ < now + skew - kLongestDoubt) open_.away_since = heard_until_;
  const std::int64_t next = open_.number + 1;
  writer_->submit(std::exchange(open_, {}));
  open_.number = next;
  quiet_runs_ = 0;
}

// What is logged for a twin has no gaps: once a sample is dropped, none follows until a snapshot.
void StoreWriter::drop_log() {
  for (const LoggedSamples& logged : std::exchange(open_.log, {})) {
    open_.bytes -= logged.samples.size() * sizeof(Sample);
    const auto found = followed_.find(logged.id);
    if (found == followed_.end()) continue;
    found->second.logging = false;
    unsaved_.push_back(logged.id);
  }
}

void StoreWriter::check_writer() {
  const WriterThread::Status status = writer_->status();
  if (status.full || !status.error.empty()) {
    resaving_ = false;
    if (std::exchange(failing_, true)) return;
    spdlog::error(
        "{}: cannot write the store ({}); the twins go on, unsaved until its disk has "
        "room and works",
        path_, status.error.empty() ? "the disk is too slow" : status.error);
  } else if (failing_ && !resaving_) {
    resaving_ = true;
    whole_at_ = 0;
    unsaved_.clear();
    for (auto& [id, followed] : followed_) {
      followed.changed = true;
      unsaved_.push_back(id);
    }
  } else if (resaving_ && whole_at_ > 0 && status.written >= whole_at_) {
    failing_ = resaving_ = false;
    spdlog::info("{}: the store can be written again, and every twin is saved anew", path_);
  }
}

}  // namespace twind::service
