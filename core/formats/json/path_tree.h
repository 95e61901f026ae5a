// The general way to read a JSON record: validate all of it, noting the values
// that wanted paths lead to.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/json_path.h"
#include "core/vector/string_dictionary.h"

namespace millrace {

// One place in a record, and the wanted places within it.
class PathNode {
 public:
  // Which values are novel, when no wanted place covers them.
  enum class Watch : uint8_t { kNone, kPlainChildren, kAll };

  // Marks the place at the end of `steps` as wanted, and returns it.
  PathNode& Want(const PathSteps& steps);

  // For a root that has all its places: makes Read() set `novel`, which must outlive this.
  void WatchFor(Watch watch, bool& novel, int depth = 0);

  // Reads the value at `p` as a step of `scanner` does, and leaves each place that it has, at or
  // under this one, with its token. Of duplicate keys the last wins. The work follows the value,
  // and not the number of places.
  const char* Read(JsonScanner& scanner, const char* p, int depth);

  // Visits the wanted places among those.
  template <typename Visit>
  void ForEachFound(const Visit& visit) const {
    if (wanted_) visit(*this);
    for (const PathNode* child : found_) child->ForEachFound(visit);
  }

  // Takes their tokens away. It must follow a Read() of any place but a root.
  void Clear() {
    token = {};
    in_broken_json = false;
    if (!found_.empty()) ClearChildren();
  }

  // Whether anything novel has been read in this place's tree since the last call.
  bool TakeNovelty() { return novel_ != nullptr && std::exchange(*novel_, false); }

  // Null if nothing is wanted there.
  PathNode* Member(JsonToken key);
  PathNode* Element(uint32_t index);

  // If this place holds a string with JSON or logfmt in it, the start of a copy of that,
  // checked and padded. It must begin with `opener`.
  const char* Embedded(JsonToken string, char opener);

  bool wanted() const { return wanted_; }
  bool watched() const { return watch_ != Watch::kNone; }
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

  // It is wanted as a plain value, so its members are as novel as any others.
  bool gains_members = false;

  // An array of bytes here is text, as journald writes a message that is not plain.
  bool takes_bytes = false;

  // Those that take their value from here.
  std::vector<uint32_t> columns;

 private:
  PathNode& Child(const PathStep& step);
  const char* ReadChildren(JsonScanner& scanner, const char* p, int depth);
  const char* ReadChild(PathNode* child, JsonScanner& scanner, const char* p, int depth);
  bool ReadEmbedded(JsonToken string);
  void BreakChildren(JsonToken string);
  void ClearChildren();
  std::vector<PathNode*> Children();

  bool wanted_ = false;
  Watch watch_ = Watch::kNone;
  bool* novel_ = nullptr;
  std::vector<PathNode*> wanted_places_;
  std::vector<PathNode*> found_;  // The children that the last Read() met.
  StringDictionary keys_;
  std::vector<std::unique_ptr<PathNode>> members_;  // By the key's code, less one.
  std::map<uint32_t, std::unique_ptr<PathNode>> elements_;
  std::string scratch_;
  std::optional<PaddedBuffer> embedded_;
  bool embedded_is_broken_ = false;
};

}  // namespace millrace
