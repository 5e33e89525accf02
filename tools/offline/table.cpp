#include "tools/offline/table.hpp"

#include "ingest/stamp.hpp"

namespace twind {

Table::Table(const TwinSpec& spec, const History& history, const std::string& path)
    : history_(history), csv_(path) {
  csv_.text("id");
  csv_.text("time");
  const std::vector<Quantity>& quantities = spec.blueprint->quantities;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    if (!quantities[i].estimated) continue;
    quantities_.push_back(i);
    csv_.text(quantities[i].name);
    csv_.text(quantities[i].name + "_sd");
  }
  csv_.end_row();
}

void Table::see(const Row& row) {
  csv_.text(history_.twins[row.twin].id);
  csv_.text(history_.plain_seconds ? exact_seconds(row.time.time_since_epoch())
                                   : format_time(row.time));
  for (const std::size_t i : quantities_) {
    csv_.number(row.report.values[i]);
    csv_.number(row.report.sd[i]);
  }
  csv_.end_row();
}

void Table::finish(const PassResult& /*result*/) { csv_.finish(); }

}  // namespace twind
