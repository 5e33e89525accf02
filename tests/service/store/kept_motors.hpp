#pragma once

#include <cmath>
#include <map>

#include "service/files/twin_file.hpp"
#include "service/store/store_writer.hpp"
#include "service/twin/twin.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind::service {

/// Motor twins and their store writer, on a clock that moves by one StoreWriter::kPeriod a tick.
class KeptMotors {
 public:
  static constexpr Time kStart{std::chrono::seconds(1'772'359'200)};  // 2026-03-01T10:00:00Z

  /// Goes on from the store, but only with the twins in `ids`.
  KeptMotors(const StoreOptions& options, const std::vector<std::string>& ids,
             const TwinSpec& kind = spec())
      : store_writer(options), now(std::max(kStart, store_writer.resumption().reached)) {
    store_writer.restore([&](Snapshot snapshot) { found[snapshot.id] = std::move(snapshot); });
    for (const std::string& id : ids) {
      Twin& twin = twins.try_emplace(id, kind, Asset{id}, counts_).first->second;
      if (found.contains(id)) dropped = twin.recall(found.at(id));
      store_writer.follow(twin);
    }
  }

  static std::shared_ptr<const TwinSpec> spec_with(const std::string& more) {
    return load_twin(TempFolder().write("motor.toml", R"(
      model = "dc_motor"
      id = "m"
      topic = "plant/m"
      parameters.b = { value = 5.5e-4, sd = 1e-4, drift = 1e-7 }
      inputs.voltage = {}
      sensors.speed = { noise = 2.0 }
      )" + more),
                     TwinUse::broker);
  }

  static const TwinSpec& spec() {
    static const auto kSpec = spec_with("");
    return *kSpec;
  }

  /// One message, with voltage and speed, to each twin.
  void send() {
    const double phase = to_seconds(now - kStart);
    const std::array readings{
        ingest::Reading{"", 0, ingest::Stamp{now}, 12.0},
        ingest::Reading{"", 1, ingest::Stamp{now}, 171.4 + 2 * std::sin(7 * phase)}};
    for (auto& [id, twin] : twins) {
      std::vector<Sample> entered;
      twin.receive(readings, {.time = now}, entered);
      for (const Sample& sample : entered) store_writer.admitted(id, sample);
    }
  }

  Report look(const std::string& id) {
    Twin& twin = twins.at(id);
    Report report;
    twin.present(now, now - spec().sync.buffer, report);
    for (const Notice& notice : std::exchange(twin.news(), {})) store_writer.announced(id, notice);
    return report;
  }

  /// Ends with all of its batches on disk, or failed.
  void run(int ticks, bool sending = true) {
    for (int i = 1; i <= ticks; ++i) {
      now += StoreWriter::kPeriod;
      if (sending) send();
      for (const auto& [id, twin] : twins) {
        if (i % 5 == 0) look(id);
      }
      store_writer.run(now, {});
      if (i % 20 == 0) store_writer.flush();
    }
    store_writer.flush();
  }

  StoreWriter store_writer;
  Time now;
  std::map<std::string, Snapshot> found;
  std::vector<std::string> dropped;
  std::map<std::string, Twin> twins;

 private:
  Counts counts_;
};

}  // namespace twind::service
