#include "native/flow/flow.h"

#include <utility>

#include "native/flow/launch.h"

namespace millrace::flow {
namespace {

// Recuts text into lines, without their LF or CRLF.
class LineCutter {
 public:
  explicit LineCutter(size_t longest) : longest_(longest) {}

  void Feed(const Boxed& text) {
    text_ = text;
    rest_ = text != nullptr ? std::string_view(Unbox<std::string>(text)) : "";
    ended_ = text == nullptr;
  }

  void Pull(const Emit<std::string>& emit) {
    const size_t end = rest_.find('\n');
    const bool whole = end != std::string_view::npos;
    line_ += rest_.substr(0, end);
    rest_.remove_prefix(whole ? end + 1 : rest_.size());
    if (line_.size() > longest_)
      return emit.Fail(
          WithCode("ASYNC_STREAM_BYTE_LIMIT",
                   absl::StrCat("a line is longer than the limit of ", longest_, " bytes")));
    if (whole && line_.ends_with('\r')) line_.pop_back();
    if (whole || (ended_ && !line_.empty())) return void(emit(std::exchange(line_, "")));
    emit.End();
  }

 private:
  size_t longest_;
  Boxed text_;  // What `rest_` is a view of.
  std::string_view rest_;
  std::string line_;
  bool ended_ = false;
};

}  // namespace

std::shared_ptr<Link> MakeLink(Lifetime& scope, std::string_view kind, Json options,
                               std::vector<std::shared_ptr<Link>> inputs) {
  auto link = std::make_shared<Link>();
  for (const auto& input : inputs) link->refusal.Update(input->refusal);
  link->inputs = std::move(inputs);
  const bool has_options = !options.is_null();
  link->plan = Json::Object({{"kind", kind}, {"options", std::move(options)}});
  if (has_options)
    link->refusal.Update(
        scope.Ask(Json::Object({{"ask", "check"}, {"step", link->plan}})).status());
  return link;
}

void MakeLineCutter(Link& link, const Lifetime& owner) {
  const auto cutter = std::make_shared<LineCutter>(owner.driver()->stream_bytes());
  link.feed = [cutter](const Boxed& text) { cutter->Feed(text); };
  link.start = [cutter](const Port& port) { cutter->Pull(Emit<std::string>(port)); };
}

}  // namespace millrace::flow
