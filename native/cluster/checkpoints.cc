#include "native/cluster/checkpoints.h"

#include <fstream>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "native/base/block_codecs.h"
#include "native/base/descriptor.h"
#include "native/base/unpacker.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// Makes `to` of what `convert(block, out)` writes for each block of `from`.
void ConvertFile(const fs::path& from, const fs::path& to,
                 absl::FunctionRef<void(std::string_view, std::ostream&)> convert) {
  std::ifstream in(from, std::ios::binary);
  std::ofstream out(to, std::ios::binary);
  std::string block(kMiB, '\0');
  while (in.read(block.data(), std::ssize(block)).gcount() > 0)
    convert(std::string_view(block).substr(0, in.gcount()), out);
  if (!in.eof() || !out.flush())
    throw Failure(BadInput("cannot write ", to.string(), ": ", LastSystemError()));
  fs::remove(from);
}

fs::path Packed(const fs::path& file) { return file.string() + ".zst"; }

}  // namespace

Task<> Checkpoints::Load(fs::path file) {
  if (lease_.checkpoint().empty()) co_return;
  co_await store_.Get(lease_.checkpoint(), Packed(file));
  co_await disk_.Call([&] {
    Unpacker unpacker;
    ConvertFile(Packed(file), file, [&](std::string_view block, std::ostream& out) {
      unpacker.Give(block);
      for (std::string_view text; !(text = Must(unpacker.Next())).empty();) out << text;
    });
    Must(unpacker.Finish());
  });
}

Task<> Checkpoints::Publish(fs::path file) {
  co_await disk_.Call([&] {
    ConvertFile(file, Packed(file),
                [](std::string_view block, std::ostream& out) { out << ZstdFrameOf(block); });
  });
  const std::string name =
      absl::StrFormat("%s-%016d-%010d", lease_.key(), lease_.tenure(), ++last_number_);
  unremoved_.push_back(name);
  co_await store_.Put(name, Packed(file));
  co_await lease_.Publish(name);
  (co_await Settled(RemoveEarlier())).IgnoreError();
}

// Names rise, so one below a name that has been published can never be needed again. That holds
// even if the lease has been lost since.
Task<> Checkpoints::RemoveEarlier() {
  if (!has_listed_) unremoved_ = co_await store_.List();
  has_listed_ = true;
  const std::string latest = lease_.checkpoint();
  for (const std::string& name : unremoved_) {
    if (name.starts_with(lease_.key() + "-") && name < latest) co_await store_.Remove(name);
  }
  unremoved_ = {latest};
}

}  // namespace millrace
