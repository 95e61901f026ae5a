#include "native/sources/source.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "native/cli/input/live_sources.h"
#include "native/sources/registry.h"

namespace millrace {
namespace {

// Gives three messages, with their count as its position.
class CountingReader final : public SourceReader {
 public:
  explicit CountingReader(std::vector<uint64_t>& acknowledged) : acknowledged_(acknowledged) {}

  Task<> Read(SourceSink& sink, std::stop_token /*stop*/) override {
    sink.Begin(Channel::Framing::kMessages);
    while (count_ < 3) {
      sink.Add(absl::StrCat("m", ++count_));
      co_await sink.Room();
    }
    sink.End(/*whole=*/true);
  }

  Json Position() override { return Json::Object({{"count", count_}}); }
  void Acknowledge(const Json& position) override {
    acknowledged_.push_back(position["count"].count());
  }

 private:
  std::vector<uint64_t>& acknowledged_;
  uint64_t count_ = 0;
};

class CountingSource final : public Source {
 public:
  explicit CountingSource(std::vector<uint64_t>& acknowledged)
      : Source({.name = "counting", .has_position = true}), acknowledged_(acknowledged) {}

  Task<> Open(SourceHost& host) const override {
    CountingReader reader(acknowledged_);
    co_await host.Run(reader, host.stop_token());
  }

 private:
  std::vector<uint64_t>& acknowledged_;
};

TEST(Sources, TheCommandLineReadsAndAcknowledgesANewKind) {
  std::vector<uint64_t> acknowledged;
  LiveSources sources({{.source = std::make_shared<CountingSource>(acknowledged)}}, {});
  std::string bytes;
  while (const std::optional<Arrival> arrival = sources.arrivals().Take()) bytes += arrival->bytes;
  EXPECT_EQ(bytes, "m1\nm2\nm3\n");
  EXPECT_THAT(acknowledged, testing::ElementsAre(1, 2, 3));
}

TEST(Sources, AnAddressAndAConfigurationNameTheSameSource) {
  for (const auto& [address, config, name] :
       {std::tuple{"TCP://[::1]:9", R"({"host":"::1","port":9})", "tcp://[::1]:9"},
        {"listen://localhost:9", R"({"listen":"localhost:9"})", "listen://localhost:9"},
        {"wss://me:pw@h/a?key=1", R"({"url":"WSS://me:pw@h/a?key=1"})", "wss://h/a"},
        {"http://h", R"({"url":"http://h"})", "http://h/"},
        {"a.log", R"({"path":"./a.log"})", "a.log"}}) {
    const SourcePtr typed = *SourceFromAddress(address, {});
    const SourcePtr configured = *SourceFromConfig(*Json::Parse(config), "/etc", /*binary=*/false);
    EXPECT_EQ(typed->traits().name, name);
    EXPECT_EQ(configured->traits().name, name);
    EXPECT_EQ(typed->traits().extent, configured->traits().extent) << name;
  }
}

}  // namespace
}  // namespace millrace
