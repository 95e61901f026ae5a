#include "core/parser/expression/lexer.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(Lexer, FindsTheHyphenatedNameAroundAWord) {
  EXPECT_EQ(HyphenatedNameAt("x-request-id", 0), "x-request-id");
  EXPECT_EQ(HyphenatedNameAt("x-request-id", 2), "x-request-id");
  EXPECT_EQ(HyphenatedNameAt("-sum(headers.content-length)-1", 5), "headers.content-length");
  for (const char* source : {"a - b", "a", "a-", "a-(b)", "`a-b`"})
    EXPECT_EQ(HyphenatedNameAt(source, 0), "") << source;
  EXPECT_EQ(HyphenatedNameAt("1-a", 2), "");
}

}  // namespace
}  // namespace millrace
