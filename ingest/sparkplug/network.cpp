#include "ingest/sparkplug/network.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ingest/sparkplug/catalogue.hpp"
#include "ingest/sparkplug/payload_writer.hpp"
#include "ingest/sparkplug/sequence.hpp"

namespace twind::ingest::sparkplug {
namespace {

constexpr std::size_t kBytesOfADevice = 1024;

struct EdgeNode {
  std::string commands;  ///< Its topic for them.
  std::map<std::string, Catalogue, std::less<>>
      devices{};  ///< By data topic, with the node itself.
  std::optional<std::uint64_t> session{};
  Sequence sequence{};
  bool is_doubted = false;
  bool needs_birth = false;
  Time ask_at = kNever, asked_at = kDawn;
  Duration pause{};
};

std::optional<std::uint64_t> session_in(const Payload& payload) {
  const auto found = std::ranges::find(payload.metrics, kSessionMetric, &Metric::name);
  return found == payload.metrics.end() ? std::nullopt : std::optional(found->whole);
}

void end_sessions(EdgeNode& node) {
  for (auto& [topic, catalogue] : node.devices) catalogue.end_session();
}

}  // namespace

class Network::Nodes {
 public:
  const Update& read(const Message& message) {
    const bool again = message.arrival == last_.arrival && message.topic == last_.topic &&
                       message.payload == last_.payload;
    if (again) return update_;
    last_ = message;  // Texts point into this copy.
    update_.error.clear();
    const std::optional<Topic> topic = Topic::parse(last_.topic);
    const bool is_news = topic && topic->kind != Topic::Kind::command;
    update_.reports.resize(is_news ? 1 : 0);
    if (is_news) take(*topic, last_.arrival);
    return update_;
  }

  /// Null if there is no room for it.
  EdgeNode* node_at(const Topic& topic) {
    key_.assign(topic.group).append("/").append(topic.node);
    if (const auto known = all.find(key_); known != all.end()) return &known->second;
    if (bytes_ > kMostKnownBytes) return nullptr;
    bytes_ += kBytesOfADevice + 2 * key_.size();
    return &all.emplace(key_, EdgeNode{topic.commands()}).first->second;
  }

  void ask(EdgeNode& node, Time time) {
    if (time != kNever) time = std::min(node.ask_at, std::max(time, node.asked_at + node.pause));
    if (time == node.ask_at) return;
    agenda.erase({node.ask_at, node.commands});
    node.ask_at = time;
    if (time != kNever) agenda[{time, node.commands}] = &node;
  }

  std::map<std::string, EdgeNode, std::less<>> all;
  std::map<std::pair<Time, std::string_view>, EdgeNode*> agenda;

 private:
  void take(const Topic& topic, Time now) {
    update_.kind = topic.kind;
    if (topic.kind != Topic::Kind::data) data_topic_ = topic.as(Topic::Kind::data).text();
    Report& report = update_.reports.front();
    report.topic = topic.kind == Topic::Kind::data ? last_.topic : data_topic_;
    report.metrics.clear();
    report.gone.clear();
    EdgeNode* node = node_at(topic);
    const bool is_new = node == nullptr || !node->devices.contains(report.topic);
    if (is_new && bytes_ > kMostKnownBytes) {
      update_.error = "there is no room for more Sparkplug devices; name fewer in `topic`";
    } else if (!payload_.parse(last_.payload)) {
      update_.error = payload_.error;
      // Its aliases may have been other than the last one's.
      if (topic.kind == Topic::Kind::birth && node != nullptr) end_sessions(*node);
    } else if (node != nullptr) {
      if (is_new) bytes_ += kBytesOfADevice + report.topic.size();
      if (is_new) node->devices[std::string(report.topic)];
      topic.kind == Topic::Kind::death&& topic.device.empty() ? bury(*node)
                                                              : follow(*node, topic, now);
    }
  }

  /// A broker may publish the will of an old connection after the birth of a new one.
  void bury(EdgeNode& node) {
    update_.reports.clear();
    const std::optional<std::uint64_t> session = session_in(payload_);
    if (session && node.session && session != node.session) return;
    for (auto& [topic, catalogue] : node.devices) {
      catalogue.list("", {}, update_.reports.emplace_back(Report{topic}).metrics);
    }
    end_sessions(node);
    node.sequence = {};
    node.needs_birth = false;
    ask(node, kNever);
  }

  void follow(EdgeNode& node, const Topic& topic, Time now) {
    const bool is_birth = topic.kind == Topic::Kind::birth;
    const auto number = static_cast<std::uint8_t>(payload_.seq.value_or(0));
    if (std::exchange(node.is_doubted, false) && !node.sequence.expects(number)) end_sessions(node);
    if (is_birth && topic.device.empty()) {
      end_sessions(node);
      node.session = session_in(payload_);
      node.sequence = {};
      node.needs_birth = false;
    }
    if (payload_.seq) node.sequence.note(number);
    Report& report = update_.reports.front();
    Catalogue& catalogue = node.devices.find(report.topic)->second;
    if (topic.kind == Topic::Kind::death) {
      catalogue.list("", {}, report.metrics);
      catalogue.end_session();
    } else {
      bytes_ -= catalogue.bytes();
      const bool understood = catalogue.resolve(payload_, is_birth, report);
      bytes_ += catalogue.bytes();
      node.needs_birth = node.needs_birth || (!is_birth && (!understood || !catalogue.is_born()));
      if (bytes_ > 2 * kMostKnownBytes) forget(catalogue, report);
    }
    ask(node, node.needs_birth ? now : node.sequence.has_gap() ? now + kReorderTimeout : kNever);
  }

  void forget(Catalogue& catalogue, Report& report) {
    bytes_ -= catalogue.bytes();
    report.metrics.clear();
    catalogue = {};
    update_.error = "there is no room for more Sparkplug metrics; name fewer nodes in `topic`";
  }

  Message last_{.arrival = kDawn};
  Payload payload_;
  Update update_;
  std::string key_, data_topic_;
  std::size_t bytes_ = 0;
};

Network::Network() : nodes_(std::make_unique<Nodes>()) {}
Network::~Network() = default;

const Update& Network::read(const Message& message) { return nodes_->read(message); }

std::vector<std::string> Network::names_at(std::string_view topic) const {
  const std::optional<Topic> parts = Topic::parse(topic);
  const EdgeNode* node = parts ? nodes_->node_at(*parts) : nullptr;
  if (node == nullptr || !node->devices.contains(topic)) return {};
  std::vector<Observation> metrics;
  node->devices.find(topic)->second.list("", {}, metrics);
  std::vector<std::string> names;
  names.reserve(metrics.size());
  for (const Observation& metric : metrics) names.emplace_back(metric.name);
  return names;
}

void Network::resynchronise(Time now) {
  for (auto& [name, node] : nodes_->all) {
    node.is_doubted = node.needs_birth = true;
    node.pause = {};
    nodes_->ask(node, now);
  }
}

void Network::seek(std::string_view pattern, Time now) {
  const std::optional<Topic> parts = sole_node(pattern);
  EdgeNode* node = parts ? nodes_->node_at(*parts) : nullptr;
  if (node == nullptr || !node->devices.empty()) return;
  node->needs_birth = true;
  nodes_->ask(*node, now);
}

Time Network::next_request() const {
  return nodes_->agenda.empty() ? kNever : nodes_->agenda.begin()->first.first;
}

std::vector<Message> Network::take_requests(Time now, Duration skew) {
  std::vector<Message> requests;
  while (next_request() <= now) {
    EdgeNode& node = *nodes_->agenda.begin()->second;
    nodes_->ask(node, kNever);
    const bool in_vain = node.asked_at + 2 * node.pause > now;
    node.pause = in_vain ? std::min<Duration>(2 * node.pause, kLongestRebirthPause)
                         : Duration(kShortestRebirthPause);
    node.asked_at = now;
    node.needs_birth = false;
    node.sequence.forget_gaps();
    PayloadWriter payload(now + skew);
    payload.add(kRebirthMetric, DataType::boolean, true);
    requests.push_back({.topic = node.commands, .payload = payload.bytes()});
  }
  return requests;
}

}  // namespace twind::ingest::sparkplug
