#include "core/protocol/download.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/support/random.h"

namespace millrace {
namespace {

using enum Download::Match;

// Reads `text` from its start, cut anywhere, and appends what is new. It stops at kChanged.
Download::Match ReadInPieces(Download& download, std::string_view text, Random& random,
                             std::string& news) {
  Download::Match worst = kSame;
  download.Rewind();
  while (!text.empty() && worst != kChanged) {
    const std::string_view part = text.substr(0, 1 + random.Below(random.OneIn(2) ? 20 : 9000));
    text.remove_prefix(part.size());
    const Download::Reading reading = download.Read(part);
    worst = std::max(worst, reading.match);
    if (worst != kChanged) news += reading.lead + std::string(part.substr(reading.repeated));
  }
  return worst;
}

TEST(Download, GivesEachByteOnceThroughCutsAndRestarts) {
  for (uint64_t seed = 1; seed <= 50; ++seed) {
    Random random(seed);
    const std::string body = random.Of("abc\n", 1 + random.Below(70'000));
    Download download;
    std::string news;
    for (int attempt = 0; attempt < 6; ++attempt) {
      const size_t cut = attempt < 4 ? random.Below(body.size()) : body.size();
      EXPECT_EQ(ReadInPieces(download, body.substr(0, cut), random, news), kSame) << seed;
      if (random.OneIn(2)) download = Download::FromJson(download.ToJson());
    }
    EXPECT_EQ(news, body) << seed;
  }
}

TEST(Download, FindsOneChangedByteWithinTwiceItsOffset) {
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Random random(seed);
    std::string body = random.Of("abc\n", 1 + random.Below(40'000));
    Download download;
    std::string news;
    ReadInPieces(download, body, random, news);
    news.clear();
    const size_t changed = random.Below(body.size());
    body[changed] = '!';
    const std::string start = body.substr(0, (2 * changed) + 1);
    const bool is_early = changed < 4096;
    EXPECT_EQ(ReadInPieces(download, start, random, news), is_early ? kOther : kChanged) << seed;
    EXPECT_EQ(news, is_early ? start : "") << seed;
  }
}

}  // namespace
}  // namespace millrace
