#include "service/reports/table.hpp"

#include "ingest/clocks/stamp.hpp"

namespace twind::service {
namespace {

constexpr std::size_t kCellsInBatch = 100'000;

}  // namespace

Table::Table(const TwinSpec& spec, const History& history, const std::string& path,
             bool innovations)
    : blueprint_(*spec.blueprint), history_(history), csv_(path) {
  csv_.text("id");
  csv_.text("time");
  const std::vector<Quantity>& quantities = spec.blueprint->quantities;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    if (!quantities[i].estimated && quantities[i].words.empty()) continue;
    quantities_.push_back(i);
    csv_.text(quantities[i].name);
    if (quantities[i].estimated) csv_.text(quantities[i].name + "_sd");
  }
  for (const Channel& channel : blueprint_.channels) {
    places_.push_back(sensors_);
    if (!innovations || channel.kind != SampleKind::sensor) continue;
    ++sensors_;
    csv_.text(channel.name + "_residual");
    csv_.text(channel.name + "_z");
  }
  csv_.end_row();
}

void Table::see(const Row& row) {
  filling_.rows.emplace_back(row.twin, row.time);
  for (const std::size_t i : quantities_) {
    filling_.numbers.push_back(row.report.values[i]);
    filling_.numbers.push_back(row.report.sd[i]);
  }
  const std::size_t first = filling_.numbers.size();
  filling_.numbers.resize(first + 2 * sensors_, kNoValue);
  for (const Taken& taken : row.samples) {
    if (sensors_ == 0 || taken.sample.kind != SampleKind::sensor) continue;
    double* cells = &filling_.numbers[first + 2 * places_[taken.sample.signal]];
    cells[0] = taken.verdict.residual;
    cells[1] = taken.verdict.normalised_innovation;
  }
  if (filling_.rows.size() + filling_.numbers.size() >= kCellsInBatch) hand_over();
}

void Table::finish(const PassResult& /*result*/) {
  hand_over();
  written_.get();
  csv_.finish();
}

void Table::hand_over() {
  if (written_.valid()) written_.get();
  std::swap(filling_, writing_);
  filling_.rows.clear();
  filling_.numbers.clear();
  written_ = std::async(std::launch::async, [this] { write(writing_); });
}

void Table::write(const Batch& batch) {
  auto number = batch.numbers.begin();
  for (const auto& [twin, time] : batch.rows) {
    csv_.text(history_.twins[twin].id);
    csv_.text(history_.plain_seconds ? exact_seconds(time.time_since_epoch())
                                     : ingest::format_time(time));
    for (const std::size_t i : quantities_) {
      const Quantity& quantity = blueprint_.quantities[i];
      const double value = *number++, sd = *number++;
      quantity.estimated ? csv_.number(value) : csv_.text(quantity.word(value));
      if (quantity.estimated) csv_.number(sd);
    }
    for (std::size_t cell = 0; cell < 2 * sensors_; ++cell) csv_.number(*number++);
    csv_.end_row();
  }
}

}  // namespace twind::service
