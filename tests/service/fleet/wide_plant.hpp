#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {

/// The ways in which twin files and their messages grow wide.
enum class Width { keys, sparse_keys, topics, each, where, ids, inputs, outputs, files };

/// The files and the traffic of a plant with `count` of something. Reading `i` is the same in all.
class WidePlant {
 public:
  WidePlant(Width width, int count) : width_(width), count_(count) {}

  std::vector<std::shared_ptr<const TwinSpec>> load() const {
    const TempFolder folder;
    std::filesystem::path path = folder.write("model.toml", model());
    path.replace_filename("twin.toml");
    std::vector<std::shared_ptr<const TwinSpec>> specs;
    for (int i = 0; i < (width_ == Width::files ? count_ : 1); ++i) {
      const std::string text = "model = 'model.toml'\nstates.T = { sd = 5, drift = 1 }\n" + twin(i);
      specs.push_back(parse_twin(text, path, TwinUse::broker));
    }
    return specs;
  }

  /// A reading of each, stamped at this second.
  std::vector<ingest::Message> messages(int second) const {
    const auto message = [&](const std::string& topic, const std::string& fields) {
      const Time time = FakeHost::at(second);
      return ingest::Message{
          .topic = topic,
          .payload = fmt::format(R"({{{}"timestamp":"{}"}})", fields, ingest::format_time(time)),
          .arrival = time};
    };
    const auto text = [&](const char* format, int i) {
      return fmt::format(fmt::runtime(format), i, 20 + std::sin(i + 0.1 * second) / 2);
    };
    const auto one_for_all = [&](const char* format) {
      std::string fields;
      for (int i = count_ - 1; i >= 0; --i) fields += text(format, i);
      return fields;
    };
    const auto one_for_each = [&](const char* topic, const char* fields) {
      std::vector<ingest::Message> all;
      all.reserve(static_cast<std::size_t>(count_));
      for (int i = 0; i < count_; ++i) all.push_back(message(text(topic, i), text(fields, i)));
      return all;
    };
    switch (width_) {
      case Width::sparse_keys:
        return one_for_each("p", R"("s{0}":{1:.2f},)");
      case Width::topics:
      case Width::files:
        return one_for_each("p/a/s{0}", R"("v":{1:.2f},)");
      case Width::where:
        return one_for_each("p", R"("tag":"s{0}","v":{1:.2f},)");
      case Width::each:
        return {
            message("p", R"("d":[)" + one_for_all(R"({{"tag":"s{0}","v":{1:.2f}}},)") + "{}],")};
      case Width::ids:
        return {message("p", one_for_all(R"("s{0}_v":{1:.2f},)"))};
      default:
        return {message("p", one_for_all(R"("s{0}":{1:.2f},)"))};
    }
  }

 private:
  std::string lines(const std::string& format) const {
    std::string all;
    for (int i = 0; i < count_; ++i) all += fmt::format(fmt::runtime(format), i) + "\n";
    return all;
  }

  std::string model() const {
    std::string body = "[states]\nT = { value = 20, rate = '(20 - T) / 100' }\n";
    if (width_ == Width::inputs) body += "[inputs]\n" + lines("s{0} = 20");
    if (width_ == Width::outputs) body += "[outputs]\n" + lines("s{0} = 'T + {0}e-9'");
    return body;
  }

  std::string twin(int file) const {
    const std::string head = "id = 'm'\ntopic = 'p'\n";
    const auto sensors = [&](const std::string& keys) {
      return head + "[sensors]\n" + lines("s{0} = {{ noise = 1, measures = 'T', " + keys + " }}");
    };
    switch (width_) {
      case Width::topics:
        return sensors("field = 'v', topic = 'p/+/s{0}'");
      case Width::each:
        return sensors("field = 'v', each = 'd', where.tag = 's{0}'");
      case Width::where:
        return sensors("field = 'v', where.tag = 's{0}'");
      case Width::ids:
        return "topic = 'p'\nsensors.T = { noise = 1, field = '{id}_v' }";
      case Width::inputs:
        return head + "[inputs]\n" + lines("s{0} = {{}}");
      case Width::outputs:
        return head + "[sensors]\n" + lines("s{0} = {{ noise = 1 }}");
      case Width::files:
        return fmt::format(
            "id = 's{0}'\ntopic = 'p/a/s{0}'\nsensors.T = {{ noise = 1, field = 'v' }}", file);
      default:
        return sensors("dropout = 'hold'");
    }
  }

  Width width_;
  int count_;
};

}  // namespace twind::service
