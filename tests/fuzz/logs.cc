// Text logs: the quick path against the general one, and whole against cut.

#include "core/formats/logs/log_formats.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

// With these columns, and with those that are inferred.
void RunLog(const Format& format, std::string_view columns, std::string_view input) {
  if (TakeChoice(input, 2) == 0) return DecodeAsInferred(input, &format);
  Json options = FormatOptions{.format = &format}.ToJson();
  options.Set("columns", Json::Parse(columns).value());
  DecodeEveryWay(options, input);
}

Seeds AccessSeeds() {
  return UnderEachChoice(
      2, {R"(10.0.0.1 - - [04/Mar/2031:10:00:00 +0100] "GET /a?b=1 HTTP/1.1" 200 51 "-" "curl/8"
a.example:443 ::1 - ann lee [04/Mar/2031:10:00:59 -0500] "\x16\x03" 400 - "\"q\"" "é" 0.2
)",
          "1.1.1.1, 2.2.2.2 - \"\" [4/Mar/2031:10:00:00] \"GET /a\"b HTTP/1.0\" 404 0\r\n"});
}

void RunAccess(std::string_view input) {
  RunLog(kAccessFormat,
         R"({"client": "text", "user": "text", "time": "date", "method": "category",
             "path": "text", "query": "text", "status": "integer", "bytes": "number",
             "agent": "text"})",
         input);
}

Seeds SyslogSeeds() {
  return UnderEachChoice(
      2,
      {"<34>Mar  4 10:00:00 web su[12]: n=1 user=\"a b\"\n\tmore\nMar 14 10:00:01 web kernel: up\n",
       "<165>1 2031-03-04T10:00:00.003Z web app 7 ID47 [a b=\"\\]\"][c] {\"n\":{\"x\":[1]}}\n",
       "2031-03-04T10:00:00.123456+01:00 web app[3]: @cee: {\"n\":2}\n61 <1>1 - - - - - -\n"});
}

void RunSyslog(std::string_view input) {
  RunLog(kSyslogFormat,
         R"({"time": "date", "host": "text", "app": "category", "pid": "integer",
             "facility": "text", "severity": "text", "message": "text", "message.n": "text"})",
         input);
}

Seeds LogfmtSeeds() {
  return UnderEachChoice(2,
                         {"t=2031-03-04T10:00:00Z n=1.5 s=\"a \\\"b\\\" \\u00e9\" ok\nn= s=x\r\n",
                          "n=1 n=\"2\" s=\"open\n=3 s=null a.b=4\n"});
}

void RunLogfmt(std::string_view input) {
  RunLog(kLogfmtFormat, R"({"t": "date", "n": "number", "s": "text", "ok": "bool"})", input);
}

Seeds TextSeeds() {
  return UnderEachChoice(
      2, {"2031-03-04 10:00:00,123 ERROR [main] n=1\n  at a.b(c)\n\n[Tue Mar  4 10:00:00 2031] x\n",
          "I0304 10:00:00.000001 7 a.go:1] up\nWARN: low\n04/Mar/2031:10:00:00 +0100 {\"n\":1}\n"});
}

void RunText(std::string_view input) {
  RunLog(kTextFormat,
         R"({"time": "date", "level": "category", "message": "text", "message.n": "number"})",
         input);
}

Seeds WrapperSeeds() {
  return {R"({"log":"n=1 ","stream":"stdout","time":"2031-03-04T10:00:00.123456789Z"}
{"log":"up\n","stream":"stderr","attrs":{"tag":"web"},"time":"2031-03-04T10:00:01Z"}
{"log":"s=2\n","stream":"stdout","time":"2031-03-04T10:00:02Z"}
)",
          "2031-03-04T10:00:00.1Z stdout P a\n2031-03-04T10:00:00.2Z stdout F b\n"
          "2031-03-04T10:00:00.3Z stderr F   at c\n",
          "[pod/web/app] 2031-03-04T10:00:00.123456789Z up\n[pod/web/app]  more\n",
          "Attaching to web-1\nweb-1  | INFO up\ndb-1   | \tat x\n"};
}

void RunWrappers(std::string_view input) {
  static const std::vector<Json> kStreams = ParseEach({
      R"({"format": "text", "columns": {"time": "date", "message": "text", "#stream": "text",
                                        "#container": "text"}})",
      R"({"format": "text", "columns": {"message": "text"}})",
      R"({"format": "logfmt", "columns": {"n": "number", "#time": "date"}})",
      R"({"format": "ndjson", "columns": {"n": "number", "#stream": "text"}})",
  });
  for (const Json& options : kStreams) DecodeEveryWay(options, input);
}

Seeds PatternSeeds() {
  return {
      "$a [$time_local] \"$request\" ${n}ms $upstream_addr\n"
      "x [04/Mar/2031:10:00:00 +0100] \"GET /\\x22 HTTP/1.1\" 5ms a, b : c\nx [y\n",
      "log_format main '$a\\t'\n'$n';\nx\t1\n",
      "^(?<a>\\S+) (?:is|\\Q(\\E) (?P<n>[[:digit:]]+)?(x)*$\nx is 12\ny was 1\n"};
}

// The first line is the pattern.
void RunPattern(std::string_view input) {
  const std::string_view pattern = input.substr(0, input.find('\n'));
  const absl::StatusOr<Json> options = Json::Parse(absl::StrCat(
      R"({"format": "text", "columns": {"a": "text", "n": "number", "path": "text"}, "pattern": )",
      Json(pattern).Write(), "}"));
  if (options.ok()) DecodeEveryWay(*options, input.substr(pattern.size()));
}

}  // namespace

Target AccessTarget() { return {AccessSeeds, RunAccess}; }
Target SyslogTarget() { return {SyslogSeeds, RunSyslog}; }
Target LogfmtTarget() { return {LogfmtSeeds, RunLogfmt}; }
Target TextTarget() { return {TextSeeds, RunText}; }
Target WrappersTarget() { return {WrapperSeeds, RunWrappers}; }
Target PatternTarget() { return {PatternSeeds, RunPattern}; }

}  // namespace millrace::fuzz
