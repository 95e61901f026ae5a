#include "native/engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"

namespace millrace {
namespace {

using ::testing::HasSubstr;

Json Parsed(std::string_view text) { return Json::Parse(text).value(); }
std::string RowsOf(const absl::StatusOr<Json>& result) {
  return result.ok() ? (*result)["rows"].Write() : result.status().ToString();
}

class InstalledEngineTest : public testing::TestWithParam<uint32_t> {
 protected:
  Engine::Stream Open(std::string_view options) {
    return engine_->CreateStream(Parsed(options)).value();
  }

  std::unique_ptr<Host> host_ = Host::Create().value();
  std::unique_ptr<Engine> engine_ = Engine::Create(*host_, {.workers = GetParam()}).value();
};

INSTANTIATE_TEST_SUITE_P(Workers, InstalledEngineTest, testing::Values(1, 3));

TEST_P(InstalledEngineTest, AnswersSqlOverPushesCutAnywhere) {
  Engine::Stream orders = Open(R"({"name": "orders"})");
  ASSERT_TRUE(orders
                  .Push(R"({"region": "north", "price": 2})"
                        "\n"
                        R"({"region": "no)")
                  .ok());
  ASSERT_TRUE(orders
                  .Push(R"(rth", "price": 3})"
                        "\nnonsense\n"
                        R"({"region": "south", "price": 9007199254740})")
                  .ok());
  const Json stats = orders.End().value();
  EXPECT_EQ(stats["rows"].count(), 3);
  EXPECT_EQ(stats["badLines"].count(), 1);
  EXPECT_EQ(
      RowsOf(engine_->Sql(
          "SELECT region, count(*) n FROM orders WHERE regexp_matches(region, $r) GROUP BY ALL",
          Parsed(R"({"params": {"r": "^n"}})"))),
      R"([{"region":"north","n":2}])");
  EXPECT_THAT(engine_->Sql("FROM order_").status().message(), HasSubstr("'orders'"));
}

TEST_P(InstalledEngineTest, GivesAViewAsAFlow) {
  Engine::Stream book = Open(
      R"({"name": "book", "key": "price", "deleteWhen": "size == 0", "columns": {"price": "integer", "size": "integer"}})");
  Engine::View view = engine_
                          ->Live("SELECT sum(size) depth FROM book WHERE price > $least",
                                 Parsed(R"({"params": {"least": 0}})"))
                          .value();
  const Subscription<Json> results = host_->Subscribe(view.Watch());
  const auto next = [&] { return RowsOf(*results.Next().value()); };
  EXPECT_EQ(next(), R"([{"depth":null}])");
  ASSERT_TRUE(book.Push("{\"price\": 1, \"size\": 5}\n{\"price\": 2, \"size\": 7}\n{\"price\": 1, "
                        "\"size\": 6}\n")
                  .ok());
  EXPECT_EQ(RowsOf(view.Read()), R"([{"depth":13}])");
  EXPECT_EQ(next(), R"([{"depth":13}])");
  ASSERT_TRUE(view.SetParameters(Parsed(R"({"least": 1})")).ok());
  EXPECT_EQ(next(), R"([{"depth":7}])");
  EXPECT_EQ(book.Delete("price == 2").value(), 1);
  EXPECT_EQ(next(), R"([{"depth":null}])");

  {
    const Engine::Stream closed = std::move(book);
  }
  EXPECT_THAT(results.Next().status().message(), HasSubstr("'book' has been closed"));
}

TEST_P(InstalledEngineTest, TakesPushesFromSeveralThreads) {
  constexpr int kRows = 3000;
  constexpr std::string_view kColumns =
      R"(", "lateness": "1h", "keepRows": 0, "columns": {"t": "date", "v": "integer"}})";
  std::vector<Engine::Stream> streams;
  for (const char* name : {"trades", "quotes"})
    streams.push_back(Open(absl::StrCat(R"({"name": ")", name, kColumns)));
  const Engine::Stream joined = Open(
      R"({"name": "joined", "sql": "SELECT a.v = b.v AS same FROM trades a ASOF JOIN quotes b ON a.t >= b.t"})");
  std::vector<std::jthread> threads;
  threads.reserve(streams.size());
  for (Engine::Stream& stream : streams) {
    threads.emplace_back([&stream] {
      for (int i = 0; i < kRows; ++i)
        EXPECT_TRUE(
            stream.Push(absl::StrCat(R"({"t": )", 1'700'000'000'000 + i, R"(, "v": )", i, "}\n"))
                .ok());
      EXPECT_TRUE(stream.End().ok());
    });
  }
  threads.clear();
  EXPECT_EQ(RowsOf(engine_->Sql("SELECT count(*) n FROM joined WHERE same")), R"([{"n":3000}])");
}

TEST_P(InstalledEngineTest, FailsCallsOnceItHasGone) {
  Engine::Stream stream = Open(R"({"name": "s"})");
  const Engine::View view = engine_->Live("SELECT count(*) FROM s").value();
  engine_ = nullptr;
  EXPECT_EQ(ErrorCode(stream.Push("{}\n")), "CLOSED");
  EXPECT_EQ(ErrorCode(view.Read().status()), "CLOSED");
}

}  // namespace
}  // namespace millrace
