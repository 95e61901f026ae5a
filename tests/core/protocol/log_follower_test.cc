// A log is written and rotated between any two calls of its host, on a fake clock.
// tests/support/rotations.mjs has the cases for real files.

#include "core/protocol/log/log_follower.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

// One folder. A file is "gzipped" by putting gzip's mark before its text.
class FakeDisk final : public LogHost {
 public:
  static constexpr std::string_view kGzipMark = "\x1F\x8B";

  struct Node {
    int inode = 0;
    std::string bytes;
    int64_t modified_ns = 0;
  };

  // As in ext4, the lowest inode that is free.
  std::shared_ptr<Node> Create(const std::string& name) {
    auto free = std::ranges::find_if(inodes_, &std::weak_ptr<Node>::expired);
    if (free == inodes_.end()) free = inodes_.emplace(inodes_.end());
    *free = files[name] = std::make_shared<Node>(Node{static_cast<int>(free - inodes_.begin())});
    Append(*files[name], "");
    return files[name];
  }

  void Append(Node& node, std::string_view bytes) const {
    node.bytes += bytes;
    node.modified_ns = static_cast<int64_t>(now_ms) * 1'000'000;
  }

  void Rename(const std::string& from, const std::string& to) {
    if (const auto file = files.extract(from)) files[to] = file.mapped();
  }

  std::vector<LogPath> Paths() override { return {{".", "app.log"}}; }

  std::vector<LogEntry> List(const std::string& folder, const std::string& prefix) override {
    meanwhile();
    std::vector<LogEntry> entries;
    for (const auto& [name, node] : files) {
      if (name.starts_with(prefix)) entries.push_back({{folder, name}, StatusOfNode(*node)});
    }
    return entries;
  }

  absl::StatusOr<std::unique_ptr<HostFile>> Open(const LogPath& path) override {
    meanwhile();
    if (!files.contains(path.name)) return ConnectFailed("it is missing");
    return std::make_unique<File>(*this, files[path.name]);
  }

  bool TakeFailure() override { return false; }

  std::map<std::string, std::shared_ptr<Node>> files;
  double now_ms = 1e12;
  std::function<void()> meanwhile = [] {};

 private:
  static FileStatus StatusOfNode(const Node& node) {
    return {absl::StrCat(node.inode), node.bytes.size(), node.modified_ns};
  }

  class File final : public HostFile {
   public:
    File(FakeDisk& disk, std::shared_ptr<Node> node) : disk_(disk), node_(std::move(node)) {}

    FileStatus Status() override {
      disk_.meanwhile();
      return StatusOfNode(*node_);
    }
    std::string Read(uint64_t offset, size_t count) override {
      disk_.meanwhile();
      return node_->bytes.substr(std::min<size_t>(offset, node_->bytes.size()), count);
    }
    std::string Unzip(uint64_t offset, size_t count) override {
      return Read(kGzipMark.size() + offset, count);
    }
    bool IsDamaged() override { return false; }

   private:
    FakeDisk& disk_;
    std::shared_ptr<Node> node_;
  };

  std::vector<std::weak_ptr<Node>> inodes_;
};

// Writes numbered lines and rotates them as logrotate does, one call of the system at a time.
class FakeLogger {
 public:
  FakeLogger(FakeDisk& disk, uint64_t seed) : disk_(disk), random_(seed) {}

  int lines() const { return lines_; }
  bool busy() const { return !calls_.empty(); }

  void Step() {
    if (calls_.empty()) Plan();
    disk_.now_ms += static_cast<double>(1 + random_.Below(3));
    calls_.front()();
    calls_.pop_front();
  }

  void Write(FakeDisk::Node& file) { disk_.Append(file, NextLine()); }

 private:
  std::string NextLine() {
    return absl::StrCat("{", lines_++, std::string(random_.Below(300), ' '), "\n");
  }
  FakeDisk::Node& log() { return *disk_.files.at("app.log"); }

  std::string NameOf(int age) const {
    return within_ ? absl::StrCat("app.", age, ".log") : absl::StrCat("app.log.", age);
  }

  void Plan() {
    const size_t choice = random_.Below(12);
    if (choice == 0) return PlanRotation();
    if (choice == 1 && !renames_) return PlanRewriting();
    const std::string line = NextLine();
    const size_t cut = random_.Below(line.size());
    calls_.emplace_back([this, part = line.substr(0, cut)] { disk_.Append(log(), part); });
    calls_.emplace_back([this, part = line.substr(cut)] { disk_.Append(log(), part); });
  }

  void PlanCopy(const std::string& name) {
    calls_.emplace_back(
        [this, name] { disk_.Append(*disk_.Create(name), log().bytes.substr(0, 9)); });
    calls_.emplace_back([this, name] {
      FakeDisk::Node& copy = *disk_.files.at(name);
      disk_.Append(copy, log().bytes.substr(copy.bytes.size()));
    });
  }

  void PlanRewriting() {
    PlanCopy("new");
    calls_.emplace_back([this] { Write(*disk_.files.at("new")); });
    calls_.emplace_back([this] { disk_.Rename("new", "app.log"); });
  }

  void PlanRotation() {
    for (int age = rotations_++; age > 0; --age) {
      calls_.emplace_back([this, age] {
        for (const char* suffix : {"", ".gz"})
          disk_.Rename(NameOf(age) + suffix, NameOf(age + 1) + suffix);
      });
    }
    if (renames_) {
      calls_.emplace_back([this] { disk_.Rename("app.log", NameOf(1)); });
      calls_.emplace_back([this] { disk_.Create("app.log"); });
      calls_.emplace_back([this] { Write(log()); });
      if (random_.OneIn(2)) calls_.emplace_back([this] { Write(*disk_.files.at(NameOf(1))); });
    } else {
      PlanCopy(NameOf(1));
      calls_.emplace_back([this] {
        log().bytes.clear();
        disk_.Append(log(), "");
      });
    }
    if (packed_age_ > 0 && rotations_ >= packed_age_) PlanCompression(NameOf(packed_age_));
  }

  void PlanCompression(const std::string& name) {
    calls_.emplace_back([this, name] { disk_.Create(name + ".gz"); });
    calls_.emplace_back([this, name] {
      const FakeDisk::Node& plain = *disk_.files.at(name);
      FakeDisk::Node& packed = *disk_.files.at(name + ".gz");
      disk_.Append(packed, absl::StrCat(FakeDisk::kGzipMark, plain.bytes));
      if (keeps_time_) packed.modified_ns = plain.modified_ns;
    });
    calls_.emplace_back([this, name] { disk_.files.erase(name); });
  }

  FakeDisk& disk_;
  Random random_;
  bool renames_ = random_.OneIn(2);
  bool within_ = random_.OneIn(2);
  bool keeps_time_ = random_.OneIn(2);
  int packed_age_ = static_cast<int>(random_.Below(3));
  std::deque<std::function<void()>> calls_;
  int rotations_ = 0;
  int lines_ = 0;
};

class LogFollowing : public testing::Test {
 protected:
  // Returns whether it had anything to do.
  bool Look(size_t max_bytes = 1000) {
    const LogFollower::Step step = follower_->Next(max_bytes, disk_->now_ms);
    text_ += step.bytes;
    if (step.kind == LogFollower::Step::Kind::kCut) text_ += "cut\n";
    for (const absl::Status& gap : step.gaps) gaps_.emplace_back(gap.message());
    return step.kind != LogFollower::Step::Kind::kNothing;
  }

  void Wait(double ms) {
    for (const double end = disk_->now_ms + ms; disk_->now_ms < end;)
      disk_->now_ms += Look() ? 0 : 250;
  }

  void Restart() { follower_.emplace(*disk_, *Json::Parse(follower_->Position().Write())); }

  void SetUp() override {
    follower_.reset();
    disk_ = std::make_unique<FakeDisk>();
    log_ = disk_->Create("app.log").get();
    follower_.emplace(*disk_, Json());
    text_.clear();
    gaps_.clear();
    Look();
  }

  std::unique_ptr<FakeDisk> disk_;
  FakeDisk::Node* log_ = nullptr;
  std::optional<LogFollower> follower_;
  std::string text_;
  std::vector<std::string> gaps_;
};

TEST_F(LogFollowing, EachLineIsReadOnceThroughAnyRotationsAndRestarts) {
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    SetUp();
    FakeLogger logger(*disk_, seed);
    Random random(~seed);
    const size_t calm = 2 + random.Below(40);
    disk_->meanwhile = [&] {
      if (logger.lines() < 60 && random.OneIn(calm)) logger.Step();
    };
    while (logger.lines() < 60 || logger.busy()) {
      Look(400 + random.Below(1000));
      if (random.OneIn(10)) Restart();
      if (!logger.busy() && random.OneIn(10)) disk_->now_ms += 1500;
      for (size_t calls = random.Below(random.OneIn(20) ? 60 : 3); calls > 0; --calls)
        logger.Step();
    }
    disk_->meanwhile = [] {};
    Wait(5000);

    std::multiset<std::string> read;
    for (const std::string_view line : absl::StrSplit(text_, '\n', absl::SkipEmpty()))
      read.emplace(line.substr(0, line.find(' ')));
    for (int line = 0; line < logger.lines(); ++line)
      EXPECT_EQ(read.count(absl::StrCat("{", line)), 1) << line;
    EXPECT_EQ(read.size(), logger.lines());
    EXPECT_EQ(gaps_, std::vector<std::string>());
    if (HasFailure()) return;
  }
}

TEST_F(LogFollowing, ALogThatIsSlowlyWrittenAfreshGivesOnlyWhatIsNew) {
  disk_->Append(*log_, "a\nb\nc\n");
  Wait(1000);
  log_->bytes.clear();
  Wait(60'000);
  for (const char* line : {"a\n", "b\n", "c\n", "d\n"}) {
    disk_->Append(*log_, line);
    Wait(500);
    Restart();
  }
  EXPECT_EQ(text_, "a\nb\nc\nd\n");
  EXPECT_TRUE(gaps_.empty());
}

TEST_F(LogFollowing, OneThatStartsAlikeAndStaysShorterIsAnother) {
  disk_->Append(*log_, "ok\nok\n");
  Wait(1000);
  log_->bytes.clear();
  disk_->Append(*log_, "ok\n");
  Wait(2000);
  EXPECT_EQ(text_, "ok\nok\ncut\nok\n");
  EXPECT_EQ(gaps_.size(), 1);
}

TEST_F(LogFollowing, AWriterThatNeverMovesOnDoesNotHideTheLog) {
  disk_->Append(*log_, "{old}\n");
  Wait(1000);
  disk_->Rename("app.log", "app.log.1");
  disk_->Append(*disk_->Create("app.log"), "{new}\n");
  for (int line = 0; line < 100; ++line) {
    disk_->Append(*log_, "{old}\n");
    Wait(500);
  }
  EXPECT_NE(text_.find("{new}\n{old}"), std::string::npos);
  Wait(1000);
  EXPECT_EQ(std::ranges::count(text_, '\n'), 102);
}

}  // namespace
}  // namespace millrace
