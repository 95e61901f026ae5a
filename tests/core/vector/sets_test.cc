// The hash tables against the standard library's.

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/vector/key_set.h"
#include "core/vector/word_set.h"
#include "tests/support/random.h"

namespace millrace {
namespace {

// Of every size around those at which the ways of hashing change, and differing in one byte, which
// may be zero.
std::string SimilarText(Random& random) {
  std::string text(random.Below(random.OneIn(4) ? 70 : 20), '\0');
  if (!text.empty()) text[random.Below(text.size())] = static_cast<char>(random.Below(40));
  return text;
}

TEST(KeySet, NumbersKeysInOrderWhicheverWayTheyCome) {
  Random random(1);
  std::map<std::string, uint32_t> model;
  KeySet set;
  const auto admits = [](std::string_view key) { return key.size() != 5; };
  for (int round = 0; round < 3000; ++round) {
    StringDictionary padded;
    for (size_t left = random.Below(150); left > 0; --left) padded.Append(SimilarText(random));
    std::vector<std::string_view> keys;
    for (uint32_t code = 1; code < padded.size(); ++code) keys.push_back(padded[code]);
    std::vector<uint32_t> numbers(keys.size(), KeySet::kAbsent);
    if (round % 2 == 0) set.FindOrAdd(keys, admits, numbers.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::string key(keys[i]);
      if (round % 2 == 1 && admits(key)) numbers[i] = set.FindOrAdd(key);
      ASSERT_EQ(numbers[i],
                admits(key) ? model.emplace(key, model.size()).first->second : KeySet::kAbsent);
    }
  }
  EXPECT_GT(model.size(), 32 * 1024);

  WireWriter out;
  set.Save(out);
  const std::string saved = std::move(out).Take();
  WireReader in(saved);
  KeySet loaded = KeySet::Load(in);
  ASSERT_TRUE(loaded.Reindex());
  for (const auto& [key, number] : model) ASSERT_EQ(loaded.Find(key), number);
}

TEST(StringDictionary, GivesEachTextOneCode) {
  Random random(2);
  StringDictionary labels;
  for (const size_t longest : {8, 70, 8}) {
    std::map<std::string, uint32_t> model;
    for (int i = 0; i < 20'000; ++i) {
      const std::string text = SimilarText(random).substr(0, longest);
      StringDictionary padded;
      const uint32_t place = padded.Append(text);
      const uint32_t code = text.empty() || random.OneIn(2) ? labels.Intern(text)
                                                            : labels.InternPadded(padded[place]);
      ASSERT_EQ(code, model.emplace(text, model.size() + 1).first->second);
      ASSERT_EQ(labels[code], text);
    }
    labels.Clear();
  }
}

TEST(WordSet, MergesToTheUnion) {
  Random random(3);
  std::set<uint64_t> model;
  WordSet all;
  for (const size_t count : {0, 1, 3, 40'000, 7, 40'000, 900}) {
    WordSet some;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t word = uint64_t{random.Below(count)} << (8 * random.Below(7));
      some.Add(word);
      model.insert(word);
    }
    all.Merge(some);
    std::vector<uint64_t> listed = all.List();
    std::ranges::sort(listed);
    ASSERT_EQ(listed, std::vector(model.begin(), model.end()));
  }
}

}  // namespace
}  // namespace millrace
