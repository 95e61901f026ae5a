#include "core/formats/logs/message_pairs.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/simd/byte_probe.h"

namespace millrace {
namespace {

// It marks JSON for rsyslog.
std::string_view WithoutCookie(std::string_view message) {
  return absl::ConsumePrefix(&message, "@cee:") ? absl::StripLeadingAsciiWhitespace(message)
                                                : message;
}

}  // namespace

bool MessagePairs::MayBeStructured(std::string_view message) {
  message = WithoutCookie(message);
  const char* const end = message.data() + message.size();
  const char* const stop = FindAnyBefore(message.data(), end, '=', ' ');
  return message.starts_with('{') || (stop != end && *stop == '=');
}

void MessagePairs::Visit(std::string_view message, LogPairVisitor visit) {
  message = WithoutCookie(message);
  key_ = kField;
  if (const size_t brace = message.find("{\"");
      brace != std::string_view::npos && message.ends_with('}')) {
    json_.Clear();
    json_.Append(message.substr(brace));
    if (IsOneJsonValue(json_.view())) {
      VisitJson(json_.data(), 0, /*is_listed=*/brace == 0, visit);
      message = message.substr(0, brace);
    }
  }
  const bool is_listed = MayBeStructured(message) && ShapeOfLogfmt(message).is_logfmt();
  ReadLogfmt(message, /*has_flags=*/false, [&](LogPair pair) {
    key_.resize(kField.size());
    absl::StrAppend(&key_, ".", pair.key);
    pair.key = key_;
    pair.is_listed = is_listed;
    // As in delay=0.5, status=sent.
    if (!pair.is_quoted && pair.value.size() > 1 && pair.value.ends_with(','))
      pair.value.remove_suffix(1);
    visit(pair);
  });
}

// As in a record of JSON, an object is listed by its members, and an array as itself.
const char* MessagePairs::VisitJson(const char* p, int depth, bool is_listed,
                                    LogPairVisitor visit) {
  const size_t key_size = key_.size();
  const bool descends = (*p == '{' || *p == '[') && depth < kDeepestInferredColumn &&
                        key_size <= kMaxInferredNameBytes;
  const char* end = nullptr;
  if (!descends) {
    end = scanner_.SkipValue(p, depth);
  } else if (*p == '{') {
    end = scanner_.ReadObject(p, depth, [&](JsonToken key, const char* value) {
      key_.resize(key_size);
      absl::StrAppend(&key_, ".", key.Content(scratch_));
      return VisitJson(value, depth + 1, is_listed, visit);
    });
  } else {
    end = scanner_.ReadArray(p, depth, [&, index = 0](const char* value) mutable {
      key_.resize(key_size);
      absl::StrAppend(&key_, "[", index++, "]");
      return VisitJson(value, depth + 1, /*is_listed=*/false, visit);
    });
  }
  key_.resize(key_size);
  if (depth == 0) return end;

  const JsonToken token{{p, end}};
  value_.Clear();
  value_.Append(token.Content(scratch_));
  visit({.key = key_,
         .value = token.is_null() ? std::string_view() : value_.view(),
         .is_quoted = token.is_string(),
         .is_listed = is_listed && (!descends || *p != '{')});
  return end;
}

}  // namespace millrace
