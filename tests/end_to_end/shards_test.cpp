#include <map>
#include <set>

#include "tests/end_to_end/meters.hpp"
#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

constexpr int kMeters = 16;

/// A cluster may hold several elections before it serves.
constexpr Duration kClusterPatience = 4 * kPatience;

/// Three nodes of nats-server on loopback, set up by deploy/nats.conf.
class NatsCluster {
 public:
  NatsCluster() {
    std::set<int> distinct;
    while (distinct.size() < 2 * kNodes) distinct.insert(tools::free_port());
    ports_.assign(distinct.begin(), distinct.end());
    for (std::size_t node = 0; node < kNodes; ++node) launch(node);
    const auto has_leader = [&] { return lines_with(log(), "cluster new metadata leader") > 0; };
    if (!eventually(has_leader, kClusterPatience)) throw std::runtime_error(log());
  }

  std::string url(std::size_t node) const { return "mqtt://" + address(node); }
  void kill(std::size_t node) { nodes_.at(node).reset(); }

 private:
  static constexpr std::size_t kNodes = 3;

  std::string address(std::size_t port) const { return fmt::format("127.0.0.1:{}", ports_[port]); }
  std::string route(std::size_t node) const { return address(kNodes + node % kNodes); }

  void launch(std::size_t node) {
    const std::string name = fmt::format("node{}", node);
    const std::string log = folder_.write(name + ".log", "");
    nodes_.at(node).emplace(
        Words{"env", "NODE=" + name, "DATA='" + folder_.file(name) + "'", "MQTT=" + address(node),
              "NATS=127.0.0.1:-1", "ROUTE=" + route(node),
              fmt::format("PEERS=[nats://{}, nats://{}]", route(node + 1), route(node + 2)),
              "/usr/sbin/nats-server", "-c", std::string(TWIND_SOURCE_DIR) + "/deploy/nats.conf"},
        tools::ChildStreams{.output = log, .errors = log});
  }

  std::string log() const {
    return folder_.read("node0.log") + folder_.read("node1.log") + folder_.read("node2.log");
  }

  TempFolder folder_;
  std::vector<int> ports_;  ///< Each node's for MQTT, and then each one's for its routes.
  std::array<std::optional<tools::ChildProcess>, kNodes> nodes_;
};

class Shards : public Live {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cerr << shard_log(0) << shard_log(1);
  }

  /// Starts shards 0 and 1 of 2. Each has a prefix of its own name, so that states show their
  /// owner.
  void launch_shards(const Words& arguments) {
    for (std::size_t shard = 0; shard < 2; ++shard) {
      Words argv{tested_twind(), "run",
                 "--shard",      fmt::format("{}/2", shard),
                 "--name",       name(shard),
                 "--prefix",     "twind/" + name(shard),
                 "--store",      folder_.file(name(shard) + ".db")};
      argv.insert(argv.end(), arguments.begin(), arguments.end());
      shards_.at(shard).emplace(argv, tools::ChildStreams{.errors = folder_.file(name(shard))});
    }
  }

  static std::string name(std::size_t shard) { return fmt::format("shard{}", shard); }
  std::string shard_log(std::size_t shard) const { return read_file(folder_.file(name(shard))); }

  Json status(std::size_t shard, const std::function<bool(const Json&)>& wanted) {
    return next(fmt::format("twind/{0}/_service/{0}", name(shard)), [&](const Json& payload) {
      return payload.at("status") == "online" && wanted(payload);
    });
  }

  void send_to_all(double flow) {
    for (int meter = 0; meter < kMeters; ++meter) {
      client().link().publish(
          {.topic = fmt::format("plant/m{}", meter), .payload = flow_now(flow), .qos = 1});
    }
  }

  /// Keeps sending a flow until every meter shows it, and notes which shards spoke for which.
  bool all_follow(double flow) {
    std::set<std::string> following;
    const auto all_do = [&] {
      if (client().link().backlog() == 0) send_to_all(flow);
      shards_[0]->wait(250ms);
      for (const ingest::Message& message : client().take_all()) {
        const Words levels = split(message.topic, '/');
        if (levels.back() != "state") continue;
        owners_[levels[2]].insert(levels[1]);
        if (has_flow(flow)(Json::parse(message.payload))) following.insert(levels[2]);
      }
      return following.size() == kMeters;
    };
    return eventually(all_do, kClusterPatience);
  }

  std::array<std::optional<tools::ChildProcess>, 2> shards_;
  std::map<std::string, std::set<std::string>> owners_;
};

TEST_F(Shards, EachTwinHasOneOwnerAndAllOutliveANodeOfTheBroker) {
  NatsCluster cluster;
  client_.emplace(cluster.url(2), Words{"twind/#"});
  launch_shards({write_meter(folder_, kMeterFleet), "--broker", cluster.url(0), "--broker",
                 cluster.url(1), "--broker", cluster.url(2)});
  ASSERT_TRUE(all_follow(1));
  ASSERT_TRUE(all_follow(2));

  // Both shards are on the first node, unless it was slow to take them in.
  const auto joined_first = [&](std::size_t shard) {
    return lines_with(shard_log(shard), "connected to " + cluster.url(0)) > 0;
  };
  cluster.kill(joined_first(0) || joined_first(1) ? 0 : 1);
  const auto killed = std::chrono::steady_clock::now();
  ASSERT_TRUE(all_follow(3));
  fmt::print("every twin followed again after {:.1f} s\n",
             to_seconds(std::chrono::steady_clock::now() - killed));
  ASSERT_TRUE(all_follow(4));
  EXPECT_THAT(shard_log(0) + shard_log(1), testing::HasSubstr("lost the broker"));

  std::map<std::string, int> shares;
  for (const auto& [id, owners] : owners_) {
    EXPECT_EQ(owners.size(), 1U) << id;
    ++shares[*owners.begin()];
  }
  EXPECT_EQ(shares.size(), 2U);
  send_to_all(5);  // A status goes out only when it changes.
  for (std::size_t shard = 0; shard < 2; ++shard) {
    const Json payload = status(shard, [](const Json&) { return true; });
    EXPECT_EQ(payload["twins"], shares[name(shard)]);
    EXPECT_EQ(payload["shard"], fmt::format("{}/2", shard));
  }
  client_.reset();
}

TEST_F(Shards, WithAListOfAssetsEachReceivesOnlyItsOwnMessages) {
  std::string assets = "id\n";
  for (int meter = 0; meter < kMeters; ++meter) assets += fmt::format("m{}\n", meter);
  folder_.write("assets.csv", assets);
  client();
  launch_shards({write_meter(folder_, "topic = 'plant/{id}'\nassets = 'assets.csv'"), "--broker",
                 broker_.url()});
  std::array<int, 2> twins{};
  for (std::size_t shard = 0; shard < 2; ++shard) {
    twins.at(shard) = status(shard, [](const Json&) { return true; }).at("twins");
    EXPECT_GT(twins.at(shard), 0);
  }
  EXPECT_EQ(twins[0] + twins[1], kMeters);

  // A message that reached a shard in vain would count as one, and give it no sample.
  send_to_all(1);
  send_to_all(2);
  for (std::size_t shard = 0; shard < 2; ++shard) {
    const int own = 2 * twins.at(shard);
    const auto has_all = [&](const Json& payload) { return payload["counts"]["accepted"] >= own; };
    EXPECT_EQ(status(shard, has_all)["counts"]["messages"], own);
  }
}

}  // namespace
}  // namespace twind
