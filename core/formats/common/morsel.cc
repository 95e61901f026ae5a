#include "core/formats/common/morsel.h"

#include <algorithm>

#include "core/base/simd/byte_kernels.h"
#include "core/formats/common/format.h"

namespace millrace {

void Morsel::SaveAllButText(WireWriter& out) const {
  out.Put(kind);
  out.Put(rows);
  out.Put(static_cast<uint8_t>(std::ranges::find(Format::All(), format) - Format::All().begin()));
  out.Put<uint8_t>(skip_prefix ? 1 : 0);
  out.Put(wrapper);
  out.Put(needs_codecs);
  out.PutText(file.name);
  out.Put(file.modified_ms);
  out.PutText(note);
  out.PutSize(text.size());
}

Morsel Morsel::Load(WireReader& in) {
  Morsel morsel{.kind = in.Get<Kind>(), .rows = in.Get<uint32_t>()};
  if (const size_t index = in.Get<uint8_t>(); index < Format::All().size())
    morsel.format = Format::All()[index];
  morsel.skip_prefix = in.Get<uint8_t>() != 0;
  morsel.wrapper = in.Get<Wrapper>();
  morsel.needs_codecs = in.Get<bool>();
  morsel.file = {std::string(in.GetText()), in.Get<double>()};
  morsel.note = in.GetText();
  morsel.text = in.GetText();
  return morsel;
}

Morsel Morsel::TakeHead(size_t bytes) {
  Morsel head = *this;
  head.text = text.substr(0, bytes);
  if (line != 0) line += CountLineEnds(text.data(), text.data() + bytes);
  text.remove_prefix(bytes);
  return head;
}

}  // namespace millrace
