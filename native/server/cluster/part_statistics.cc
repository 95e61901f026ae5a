#include "native/server/cluster/part_statistics.h"

#include <utility>

#include "core/base/limits.h"

namespace millrace {
namespace {

Json AddUp(Json total, const Json& more, std::string_view key) {
  if (total.is_null() || key == "windows") return more;
  if (more.is_number()) return total.count() + more.count();
  if (more.is_object()) {
    for (const std::string& name : more.keys())
      total.Set(name, AddUp(total[name], more[name], key.empty() ? name : "a count"));
    return total;
  }
  const bool is_sampled = key == "samples" || key == "errors" || key == "warnings";
  for (const Json& item : more.items()) {
    if (!is_sampled || total.items().size() < kMaxSamples) total.Push(item);
  }
  return total;
}

}  // namespace

Json AddUpParts(Json empty, const std::string& stream, uint32_t count, const Json& parts) {
  Json total = std::move(empty);
  total.Set("perWorker", Json::Array());
  Json listed = Json::Array();
  bool is_partial = false;
  for (const Json& part : parts.items()) {
    if (part["part"].count() >= count) continue;
    total = AddUp(std::move(total), part["streams"][stream], "");
    is_partial |= part["state"].text() != "ready";
    listed.Push(part.Without({"streams"}));
  }
  total.Add("parts", std::move(listed));
  total.Add("partial", is_partial);
  return total;
}

}  // namespace millrace
