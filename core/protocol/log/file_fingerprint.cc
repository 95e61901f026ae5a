#include "core/protocol/log/file_fingerprint.h"

#include "core/base/hash.h"

namespace millrace {

FileFingerprint FileFingerprint::FromJson(const Json& json) {
  return {json["length"].count(), json["hash"].text()};
}

Json FileFingerprint::ToJson() const { return Json::Object({{"length", length}, {"hash", hash}}); }

void FingerprintTracker::Pass(std::string_view bytes) {
  constexpr size_t kKept = FileFingerprint::kEndBytes;
  length_ += bytes.size();
  head_ += bytes.substr(0, kKept - head_.size());
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kKept));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kKept));
}

FileFingerprint FingerprintTracker::fingerprint() const {
  return {length_, absl::StrCat(absl::Hex(HashText(head_ + tail_)))};
}

}  // namespace millrace
