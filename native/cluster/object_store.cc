#include "native/cluster/object_store.h"

#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/base/limits.h"
#include "native/base/descriptor.h"
#include "native/net/sha256.h"

namespace millrace {
namespace {

// It comes back in base64, which must fit in a message too.
constexpr size_t kChunkBytes = 256 * kKiB;

// Other clients expect the padding.
std::string UrlBase64(std::string_view bytes) {
  return absl::StrReplaceAll(absl::Base64Escape(bytes), {{"+", "-"}, {"/", "_"}});
}

std::string DigestText(Sha256& digest) { return "SHA-256=" + UrlBase64(digest.Finish()); }

}  // namespace

std::string ObjectStore::InfoOf(std::string_view name) const {
  return absl::StrCat("$O.", bucket_, ".M.", UrlBase64(name));
}

Task<> ObjectStore::MakeIfMissing(std::optional<uint64_t> replicas) const {
  const Json subjects = Json::Array({ChunksOf(">"), absl::StrCat("$O.", bucket_, ".M.>")});
  return link_.MakeStreamIfMissing(Json::Object({{"name", stream()}, {"subjects", subjects}}),
                                   replicas);
}

Task<> ObjectStore::Put(std::string name, std::filesystem::path file) const {
  std::ifstream in(file, std::ios::binary);
  std::string room(std::min(kChunkBytes, link_.Get()->max_bytes() / 2), '\0');
  Sha256 digest;
  uint64_t size = 0;
  uint64_t chunks = 0;
  for (; in.read(room.data(), std::ssize(room)).gcount() > 0; ++chunks) {
    const std::string chunk = room.substr(0, in.gcount());
    digest.Add(chunk);
    size += chunk.size();
    co_await link_.Store(ChunksOf(name), chunk);
  }
  if (!in.eof()) throw Failure(BadInput("cannot read ", file.string(), ": ", LastSystemError()));
  const Json info = Json::Object({{"name", name},
                                  {"bucket", bucket_},
                                  {"nuid", name},
                                  {"size", size},
                                  {"chunks", chunks},
                                  {"digest", DigestText(digest)}});
  co_await link_.Store(InfoOf(name), info.Write(), "Nats-Rollup: sub\r\n");
}

Task<> ObjectStore::Get(std::string name, std::filesystem::path file) const {
  const NatsLink::Stored stored =
      co_await link_.Fetch(stream(), Json::Object({{"last_by_subj", InfoOf(name)}}));
  const Json info = Json::Parse(stored.body).value_or(Json());
  std::ofstream out(file, std::ios::binary);
  Sha256 digest;
  NatsLink::Stored chunk;
  for (uint64_t left = info["chunks"].count(); left > 0; --left) {
    chunk = co_await link_.Fetch(
        stream(), Json::Object({{"seq", chunk.sequence + 1}, {"next_by_subj", ChunksOf(name)}}));
    if (chunk.sequence == 0) break;
    digest.Add(chunk.body);
    out << chunk.body;
  }
  if (!out.flush())
    throw Failure(BadInput("cannot write ", file.string(), ": ", LastSystemError()));
  if (DigestText(digest) != info["digest"].text())
    throw Failure(
        BadInput("the object ", name, " of the bucket ", bucket_, " is missing or damaged"));
}

// Its chunks go last, since List() goes by those.
Task<> ObjectStore::Remove(std::string name) const {
  for (const std::string& subject : {InfoOf(name), ChunksOf(name)})
    co_await link_.Call("STREAM.PURGE." + stream(), Json::Object({{"filter", subject}}));
}

Task<std::vector<std::string>> ObjectStore::List() const {
  const Json info = co_await link_.Call("STREAM.INFO." + stream(),
                                        Json::Object({{"subjects_filter", ChunksOf("*")}}));
  std::vector<std::string> names = info["state"]["subjects"].keys();
  for (std::string& name : names) name.erase(0, ChunksOf("").size());
  co_return names;
}

}  // namespace millrace
