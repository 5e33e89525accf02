#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "service/fleet/shard.hpp"
#include "service/store/batch.hpp"
#include "service/store/format.hpp"

namespace twind::service {

/// A store on disk, for one thread at a time.
class StoreFile {
 public:
  /// Throws InputError for a file that cannot be used, and leaves it as it was. A disk that is
  /// full or fails may mend, so that is a std::runtime_error.
  StoreFile(const std::string& path, Duration keep);
  ~StoreFile();
  StoreFile(const StoreFile&) = delete;
  StoreFile& operator=(const StoreFile&) = delete;

  /// As the file was found.
  const Resumption& resumption() const { return resumption_; }
  std::int64_t last_batch() const { return last_batch_; }

  /// Throws InputError if the store is another shard's. The first write() marks it as this one's.
  void claim(const Shard& shard);

  /// The twins that the last daemon did not run, and since when. Only before the first write().
  std::map<std::string, Time> dormant();

  /// Shows each twin with its logged samples. Only before the first write().
  void restore(const std::function<void(Snapshot)>& visit);

  /// All of the batch or, if it throws, none.
  void write(const Batch& batch);

  /// Deletes and thins a bounded amount of what is old: more than `batch` can have added.
  void prune(const Batch& batch);

  /// For reshard(), which writes the tables itself, after begin_writing().
  Sql& sql() { return *sql_; }
  std::map<std::string, std::vector<Sample>>& later() { return later_; }
  void begin_writing();
  void save(const Snapshot& snapshot, std::int64_t batch, std::optional<Time> dormant_since = {});

 private:
  void load();
  void shelve_all(Time now);

  StoreLock lock_;  ///< First, so that it is the last to go.
  std::unique_ptr<Sql> sql_;
  std::string path_;
  Duration keep_;
  Shard shard_;
  Resumption resumption_;
  std::int64_t last_batch_ = 0;
  std::map<std::string, std::vector<Sample>> later_;  ///< Of each twin found, until written.
  bool written_ = false;
  std::int64_t covered_ = 0;
};

/// select_past() on a connection of its own, so from any thread. Throws InputError.
StoredPast read_stored_past(const std::string& path, const PastQuery& query,
                            const StoredPast& unwritten, std::int64_t last_batch);

}  // namespace twind::service
