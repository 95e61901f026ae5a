#include "core/formats/common/transcoder.h"

#include "core/base/text/text.h"

namespace millrace {
namespace {

Transcoder::Factory& HostFactory() {
  static Transcoder::Factory factory = nullptr;
  return factory;
}

}  // namespace

void Transcoder::SetFactory(Factory factory) { HostFactory() = factory; }

absl::StatusOr<std::unique_ptr<Transcoder>> Transcoder::Create(const std::string& encoding) {
  std::unique_ptr<Transcoder> made = HostFactory() != nullptr ? HostFactory()(encoding) : nullptr;
  if (made != nullptr) return made;
  return BadOption("'encoding' must name an encoding, such as 'windows-1252' or 'shift_jis'; ",
                   Quoted(encoding), " is not known");
}

}  // namespace millrace
