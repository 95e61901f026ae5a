// Every fuzz target is in one program, and FUZZ_TARGET says which is to run.

#pragma once

#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/vector/record_batch.h"
#include "tests/support/decoding.h"

namespace millrace::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  Seeds (*seeds)();
  void (*run)(std::string_view input);
};

Target JsonTarget();
Target CsvTarget();
Target InferenceTarget();
Target TimesTarget();
Target ExpressionsTarget();
Target SqlTarget();
Target FramesTarget();
Target ArrowTarget();
Target ParquetTarget();
Target AccessTarget();
Target SyslogTarget();
Target LogfmtTarget();
Target TextTarget();
Target WrappersTarget();
Target PatternTarget();
Target EventsTarget();
Target StatesTarget();
Target ProtocolTarget();
Target BrokersTarget();

// Ends the process unless `holds`, so that libFuzzer keeps the input.
void Expect(bool holds, std::source_location where = std::source_location::current());

// An input's first byte picks one of several set-ups, and is removed.
size_t TakeChoice(std::string_view& input, size_t choices);

// Each of `inputs` under each choice.
Seeds UnderEachChoice(size_t choices, const Seeds& inputs);

std::vector<Json> ParseEach(std::initializer_list<std::string_view> texts);

// Requires one result from the quick path, the general path, and the input cut small.
Decoded DecodeEveryWay(const Json& options, std::string_view input, bool events = false);

// Likewise, with the options that are inferred from `input`, if any are.
void DecodeAsInferred(std::string_view input, const Format* format);

// The columns n, t, ok, c, s and i, one of each type, with ordinary, extreme and missing values.
const Schema& SampleSchema();
const RecordBatch& SampleRows();

}  // namespace millrace::fuzz
