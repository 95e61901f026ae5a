#include "core/formats/json/path_tree.h"

#include "core/formats/common/lines/logfmt.h"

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

PathNode* PathNode::Element(uint32_t index) {
  const auto element = elements_.find(index);
  return element == elements_.end() ? nullptr : element->second.get();
}

std::vector<PathNode*> PathNode::Children() {
  std::vector<PathNode*> children;
  children.reserve(members_.size() + elements_.size());
  for (const auto& member : members_) children.push_back(member.get());
  for (const auto& [index, element] : elements_) children.push_back(element.get());
  return children;
}

void PathNode::WatchFor(Watch watch, bool& novel, int depth) {
  // A root may be wanted only as the array of `rows`, whose elements have a root of their own.
  if ((wanted_ && !gains_members) || depth >= kDeepestInferredColumn) return;
  watch_ = watch;
  novel_ = &novel;
  if (watch != Watch::kAll) return;
  for (PathNode* child : Children()) child->WatchFor(watch, novel, depth + 1);
}

void PathNode::ClearChildren() {
  for (PathNode* child : found_) child->Clear();
  found_.clear();
}

const char* PathNode::Read(JsonScanner& scanner, const char* p, int depth) {
  const char* end =
      has_children() || watched() ? ReadChildren(scanner, p, depth) : scanner.SkipValue(p, depth);
  if (end != nullptr) token = {{p, end}};
  return end;
}

const char* PathNode::ReadChildren(JsonScanner& scanner, const char* p, int depth) {
  ClearChildren();
  if (*p == '{') {
    return scanner.ReadObject(p, depth, [&](JsonToken key, const char* value) {
      return ReadChild(Member(key), scanner, value, depth + 1);
    });
  }
  if (*p == '[') {
    auto next = elements_.begin();
    return scanner.ReadArray(p, depth, [&, index = uint32_t{0}](const char* value) mutable {
      const bool is_wanted = next != elements_.end() && next->first == index++;
      return ReadChild(is_wanted ? (next++)->second.get() : nullptr, scanner, value, depth + 1);
    });
  }
  const char* end = scanner.SkipValue(p, depth);
  const bool has_inside = end != nullptr && *p == '"' && has_children() && ReadEmbedded({{p, end}});
  if (watch_ == Watch::kAll && !wanted_ && !has_inside && *p != 'n') *novel_ = true;
  return end;
}

const char* PathNode::ReadChild(PathNode* child, JsonScanner& scanner, const char* p, int depth) {
  const bool watches_this =
      watch_ == Watch::kPlainChildren ? *p != '{' && *p != '[' : watch_ == Watch::kAll;
  if (child == nullptr) {
    if (watches_this) *novel_ = true;
    return scanner.SkipValue(p, depth);
  }
  if (child->token.absent()) found_.push_back(child);
  const char* end = child->Read(scanner, p, depth);
  if (watches_this && watch_ != Watch::kAll && !child->wanted_ && child->found_.empty() &&
      *p != 'n')
    *novel_ = true;
  return end;
}

// Returns whether the string held JSON.
bool PathNode::ReadEmbedded(JsonToken string) {
  const char* inner = Embedded(string, members_.empty() ? '[' : '{');
  if (inner != nullptr) {
    JsonScanner scanner(/*single_line=*/false);
    ReadChildren(scanner, inner, 0);
  } else if (embedded_is_broken_) {
    BreakChildren(string);
  }
  return inner != nullptr;
}

void PathNode::BreakChildren(JsonToken string) {
  found_ = Children();
  for (PathNode* child : found_) {
    child->token = string;
    child->in_broken_json = true;
    child->BreakChildren(string);
  }
}

const char* PathNode::Embedded(JsonToken string, char opener) {
  PaddedBuffer& copy = embedded_ ? *embedded_ : embedded_.emplace();
  copy.Clear();
  copy.Append(string.Content(scratch_));
  const char* start = JsonScanner(/*single_line=*/false).SkipSpace(copy.data());
  embedded_is_broken_ = false;
  if (*start != opener) {
    // Plain text is no fault.
    const std::string pairs = opener == '{' ? LogfmtAsJson(copy.view()) : "";
    if (pairs.empty()) return nullptr;
    copy.Clear();
    copy.Append(pairs);
    return copy.data();
  }
  if (IsOneJsonValue(copy.view())) return start;
  // Nor is a message that starts by quoting some JSON.
  const char* end = JsonScanner(/*single_line=*/false).SkipValue(start, 0);
  embedded_is_broken_ = end == nullptr || *end != ' ' || end[1] == opener;
  return nullptr;
}

}  // namespace millrace
