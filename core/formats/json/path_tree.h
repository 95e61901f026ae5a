// The general way to read a JSON record: validate all of it, noting the values
// that wanted paths lead to.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/json_path.h"
#include "core/vector/string_dictionary.h"

namespace millrace {

// One place in a record, and the wanted places within it.
class PathNode {
 public:
  // Marks the place at the end of `steps` as wanted, and returns it.
  PathNode& Want(const PathSteps& steps);

  // Reads the value at `p` as a step of `scanner` does, and leaves each wanted
  // place at or under this one with its token. Of duplicate keys the last wins.
  const char* Read(JsonScanner& scanner, const char* p, int depth);

  // Null if nothing is wanted under that key.
  PathNode* Member(JsonToken key);

  // If this place holds a string with JSON in it, the start of a copy of that,
  // checked and padded. It must begin with `opener`.
  const char* Embedded(JsonToken string, char opener);

  bool wanted() const { return wanted_; }
  bool has_children() const { return !members_.empty() || !elements_.empty(); }
  // Whether one column takes this value, and none looks inside it.
  bool is_one_column() const { return !has_children() && columns.size() == 1; }
  const StringDictionary& keys() const { return keys_; }
  PathNode& member(uint32_t key_code) { return *members_[key_code - 1]; }
  const std::vector<PathNode*>& wanted_places() const { return wanted_places_; }

  // From the last Read(); a view of its input or of this tree.
  JsonToken token;

  // The token is not this place's value but a string that should have held it,
  // and is not valid JSON.
  bool in_broken_json = false;

  // Those that take their value from here.
  std::vector<uint32_t> columns;

 private:
  PathNode& Child(const PathStep& step);
  const char* ReadChildren(JsonScanner& scanner, const char* p, int depth);
  void ReadEmbedded(JsonToken string);

  bool wanted_ = false;
  std::vector<PathNode*> wanted_places_;
  StringDictionary keys_;
  std::vector<std::unique_ptr<PathNode>> members_;  // By the key's code, less one.
  std::map<uint32_t, std::unique_ptr<PathNode>> elements_;
  std::string scratch_;
  std::optional<PaddedBuffer> embedded_;
  bool embedded_is_broken_ = false;
};

}  // namespace millrace
