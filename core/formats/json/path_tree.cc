#include "core/formats/json/path_tree.h"

namespace millrace {

PathNode& PathNode::Child(const PathStep& step) {
  std::unique_ptr<PathNode>* child = nullptr;
  if (const auto* key = std::get_if<std::string>(&step)) {
    const uint32_t code = keys_.Intern(*key);
    members_.resize(keys_.size() - 1);
    child = &members_[code - 1];
  } else {
    child = &elements_[*std::get_if<uint32_t>(&step)];
  }
  if (*child == nullptr) *child = std::make_unique<PathNode>();
  return **child;
}

PathNode& PathNode::Want(const PathSteps& steps) {
  std::vector<PathNode*> trail = {this};
  for (const PathStep& step : steps) trail.push_back(&trail.back()->Child(step));
  PathNode& place = *trail.back();
  if (!place.wanted_) {
    place.wanted_ = true;
    for (PathNode* node : trail) node->wanted_places_.push_back(&place);
  }
  return place;
}

PathNode* PathNode::Member(JsonToken key) {
  const uint32_t code = keys_.Find(key.Content(scratch_));
  return code == kMissingCode ? nullptr : members_[code - 1].get();
}

const char* PathNode::Read(JsonScanner& scanner, const char* p, int depth) {
  const char* end = has_children() ? ReadChildren(scanner, p, depth) : scanner.SkipValue(p, depth);
  if (end != nullptr) token = {{p, end}};
  in_broken_json = false;
  return end;
}

const char* PathNode::ReadChildren(JsonScanner& scanner, const char* p, int depth) {
  for (PathNode* place : wanted_places_) {
    place->token = {};
    place->in_broken_json = false;
  }
  const auto read = [&](PathNode* child, const char* value) {
    return child != nullptr ? child->Read(scanner, value, depth + 1)
                            : scanner.SkipValue(value, depth + 1);
  };
  if (*p == '{') {
    return scanner.ReadObject(
        p, depth, [&](JsonToken key, const char* value) { return read(Member(key), value); });
  }
  if (*p == '[') {
    auto next = elements_.begin();
    return scanner.ReadArray(p, depth, [&, index = uint32_t{0}](const char* value) mutable {
      const bool is_wanted = next != elements_.end() && next->first == index++;
      return read(is_wanted ? (next++)->second.get() : nullptr, value);
    });
  }
  const char* end = scanner.SkipValue(p, depth);
  if (end != nullptr && *p == '"') ReadEmbedded({{p, end}});
  return end;
}

void PathNode::ReadEmbedded(JsonToken string) {
  if (const char* inner = Embedded(string, members_.empty() ? '[' : '{')) {
    JsonScanner scanner(/*single_line=*/false);
    ReadChildren(scanner, inner, 0);
  } else if (embedded_is_broken_) {
    for (PathNode* place : wanted_places_) {
      place->token = string;
      place->in_broken_json = true;
    }
  }
}

const char* PathNode::Embedded(JsonToken string, char opener) {
  PaddedBuffer& copy = embedded_ ? *embedded_ : embedded_.emplace();
  copy.Clear();
  copy.Append(string.Content(scratch_));
  const char* start = JsonScanner(/*single_line=*/false).SkipSpace(copy.data());
  embedded_is_broken_ = false;
  if (*start != opener) return nullptr;  // Plain text, which is no fault.
  embedded_is_broken_ = !IsOneJsonValue(copy.view());
  return embedded_is_broken_ ? nullptr : start;
}

}  // namespace millrace
