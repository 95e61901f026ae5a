#include "native/base/unpacker.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

using namespace std::string_view_literals;

// What `gzip -n` makes of "a,b\n1,2\n".
constexpr std::string_view kGzipped =
    "\x1F\x8B\x08\x00\x00\x00\x00\x00\x00\x03"
    "\x4B\xD4\x49\xE2\x32\xD4\x31\xE2\x02\x00\x7B\x07\x97\x0A\x08\x00\x00\x00"sv;

absl::StatusOr<std::string> UnpackInParts(std::string_view input, size_t part_bytes) {
  Unpacker unpacker;
  std::string text;
  for (size_t at = 0; at < input.size(); at += part_bytes) {
    unpacker.Give(input.substr(at, part_bytes));
    for (size_t before = SIZE_MAX; before != text.size();) {
      before = text.size();
      MR_ASSIGN_OR_RETURN(const std::string_view more, unpacker.Next());
      text += more;
    }
  }
  MR_ASSIGN_OR_RETURN(const std::string_view last, unpacker.Finish());
  return text.append(last);
}

TEST(Unpacker, GivesTheSameTextHoweverItIsCut) {
  for (const size_t part_bytes : {1, 2, 3, 100}) {
    EXPECT_EQ(UnpackInParts(kGzipped, part_bytes).value(), "a,b\n1,2\n");
    for (const std::string_view plain : {"", "7", "\x1F", "a,b\n1,2\n"})
      EXPECT_EQ(UnpackInParts(plain, part_bytes).value(), plain);
    EXPECT_EQ(UnpackInParts(kGzipped.substr(0, 15), part_bytes).status().message(),
              "the gzip data is cut short");
  }
}

}  // namespace
}  // namespace millrace
