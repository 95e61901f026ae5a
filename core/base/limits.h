// Every limit that a user can meet, and the sizes that parts share, each with its reason.

#pragma once

#include <cstddef>
#include <cstdint>

#ifndef MILLRACE_BATCH_ROWS
#define MILLRACE_BATCH_ROWS 1024
#endif

namespace millrace {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

// Rows that a kernel sees at once: a few columns of them stay in the L1 cache.
// A build may shrink it so that tests cross many boundaries. No result depends
// on it.
inline constexpr size_t kBatchRows = MILLRACE_BATCH_ROWS;
static_assert(kBatchRows % 64 == 0, "masks are whole words");
static_assert(kBatchRows <= 32768, "row numbers are 16 bits");

// A block is the unit of eviction and of zone maps. Wide or small tables use
// shorter blocks, so that a part-filled one wastes little.
inline constexpr size_t kMaxBlockRows = 8 * kBatchRows;
inline constexpr size_t kMinBlockRows = 32;
inline constexpr size_t kMaxBlockBytes = kMiB;

// Readable bytes that must follow any text handed to a scanner, so that it can
// load whole vectors without checking for the end.
inline constexpr size_t kPaddingBytes = 64;

// A record is buffered whole before it is decoded.
inline constexpr size_t kMaxRecordBytes = 16 * kMiB;

// So is a binary frame. A value can take a bit of it or none, so the values that
// are read from one have a limit of their own.
inline constexpr size_t kMaxFrameBytes = 256 * kMiB;
inline constexpr uint64_t kMaxFrameValues = 128 * kMiB;

// What the compressed arrays of a frame, or the pages of a Parquet file, may unpack to at one time.
inline constexpr size_t kMaxUnpackedBytes = 2 * kMaxFrameBytes;

// A Parquet file's footer is held whole. Its rows go to workers in slices of about this size.
inline constexpr size_t kMaxFooterBytes = 128 * kMiB;
inline constexpr size_t kMaxSchemaElements = 100'000;
inline constexpr size_t kParquetSliceBytes = 4 * kMiB;

// The files that a glob may match, and the logs among them that may be followed, each of which
// holds a descriptor.
inline constexpr size_t kMaxGlobFiles = 100'000;
inline constexpr size_t kMaxFollowedLogs = 500;

// The names in a binary feed's schema, each of which is kept and hashed.
inline constexpr size_t kMaxSchemaBytes = 4 * kMiB;

// Where columns are not declared, each frame takes its fields' names to its worker. So they may
// come to only this for each field, and for 16 more.
inline constexpr size_t kMaxDescribedFieldBytes = 512;

// Every worker holds the dictionaries of a binary input until it replaces them.
inline constexpr size_t kMaxDictionaryBytes = 256 * kMiB;

// A frame that Millrace writes ends at whichever of these comes first. Its sender
// starts the dictionaries over once they have reached the third.
inline constexpr size_t kSentFrameRows = 64 * kKiB;
inline constexpr size_t kSentFrameBytes = 32 * kMiB;
inline constexpr size_t kSentDictionaryBytes = 16 * kMiB;

// A row must fit one frame beside its labels. The core holds two copies of a batch,
// within the 4 GiB that WebAssembly can address.
inline constexpr size_t kMaxSentRowBytes = kMaxFrameBytes / 2;
inline constexpr size_t kMaxSentBatchBytes = 1024 * kMiB;

// A receiver with this much unsent is passed over.
inline constexpr size_t kMaxUnsentBytes = 8 * kMiB;

// How long a closing emitter waits for a receiver that takes nothing.
inline constexpr int kEmitterLingerMs = 30'000;

// The JSON reader recurses once for each level.
inline constexpr int kMaxJsonDepth = 1024;

// A longer JSON record is read an element of `rows` at a time. Each morsel of those carries this
// much of the fields that came before them.
inline constexpr size_t kMaxRecordHeadBytes = 16 * kKiB;

// A column's name is tried with each of this many dots as part of a key, and as a step between two.
inline constexpr size_t kMaxFreeDots = 4;

// Input from which the format 'auto' tells what it is.
inline constexpr size_t kFormatSearchBytes = 64 * kKiB;

// Bounds how far one stray quote can delay the CSV lines behind it.
inline constexpr size_t kMaxQuotedBytes = kMiB;

// Lines of title or comment that may precede a CSV header. They, and the rows that show which is
// the header, are held up to the second limit.
inline constexpr size_t kMaxTitleLines = 1000;
inline constexpr size_t kHeaderSearchBytes = 256 * kKiB;

// Lines with a point or comma that are searched for each CSV field's decimal mark. Rows with a
// number such as "1,234", which nothing has explained, are held up to the second limit.
inline constexpr size_t kDecimalSearchBytes = 64 * kKiB;
inline constexpr size_t kMaxDoubtfulBytes = 4 * kMiB;

// The start of a CSV is kept, to check a last row of totals against.
inline constexpr size_t kSummedBytes = kMiB;

// The rows of a binary feed that are enough to tell a time's unit and whether labels repeat.
inline constexpr size_t kInferenceFrameRows = 4096;

// Each column costs up to 8 * kBatchRows bytes in every decoder.
inline constexpr size_t kMaxColumns = 4096;

// Inference lists what lies deeper than this as one column of text, and likewise an
// array that is longer than a tuple such as a coordinate.
inline constexpr int kDeepestInferredColumn = 16;
inline constexpr size_t kLongestInferredTuple = 4;

// An object with more keys than this, or than this many that have digits in them, is a map.
inline constexpr size_t kMostKeysOfRecord = 256;
inline constexpr size_t kMostNumberedKeysOfRecord = 64;

// The names kept to suggest from, when a column never turns up.
inline constexpr size_t kMaxSuggestedFields = 512;

// The values of a field by which it is judged where most decide, and not all.
inline constexpr size_t kFirstValues = 32;

// Objects used as maps have new keys without end, so inference lists no more than this.
inline constexpr size_t kMaxInferredPlaces = 4 * kMaxColumns;
inline constexpr size_t kMaxInferredNameBytes = kKiB;

// Each different call of an aggregate is a column while a result is worked out.
inline constexpr size_t kMaxAggregates = kMaxColumns;

// Parsing, checking and evaluating an expression each recurse over its nesting.
inline constexpr size_t kMaxExpressionBytes = 64 * kKiB;
inline constexpr int kMaxExpressionDepth = 256;

// Likewise for SQL, whose lists of values can be long. A name for an expression or a query stands
// for a copy of it, so what they come to has limits too.
inline constexpr size_t kMaxSqlBytes = kMiB;
inline constexpr size_t kMaxSqlTerms = 200'000;
inline constexpr size_t kMaxSqlOperators = 1000;

// Nested calls of replace() could otherwise grow a text exponentially, and each
// call keeps its result for every label.
inline constexpr size_t kMaxComputedTextBytes = kMaxRecordBytes;
inline constexpr size_t kMaxComputedLabelBytes = 512 * kMiB;

// Each slice that has rows holds its own groups.
inline constexpr int64_t kMaxWindowSlices = 100'000;

// A view that lists windows keeps the newest this many of their times, unless it is told otherwise.
inline constexpr uint64_t kDefaultKeptWindows = 10'000;

// How long the watermark waits for a row that is out of order, and for an input that is silent.
inline constexpr double kDefaultLatenessMs = 5000;

// A keyed stream with versions remembers this many deleted keys, or as many as it has live ones.
inline constexpr size_t kLeastTombstones = 10'000;

// `fill` multiplies slices by groups, however few rows there were.
inline constexpr uint64_t kMaxFilledRows = 10'000'000;

// Half of WebAssembly's address space, which leaves room for queries.
inline constexpr uint64_t kDefaultMemoryBytes = uint64_t{2048} * kMiB;

// A query's state is copied to be merged and again to be returned, and all of
// that must fit beside the rows in a worker's address space.
inline constexpr size_t kMaxQueryBytes = 400 * kMiB;

// The command line has no such bound, but lengths in a partial result are 32 bits.
inline constexpr size_t kMaxPartialBytes = UINT32_MAX - 1;

// Each worker has a channel to every other.
inline constexpr uint32_t kMaxWorkers = 256;

// One row can move a stream's time this far. A longer jump needs this many rows to agree on it.
inline constexpr double kTimeStepMs = 5000;
inline constexpr size_t kJumpVotes = 16;

// Rows that are ahead of their stream's time wait in slices of their own, of which a window holds
// this many on each worker. A sender whose clock is minutes fast fills some thousands.
inline constexpr size_t kMaxWaitingSlices = 8192;

// How soon a worker tells of a change that nobody has asked about.
inline constexpr int kReportDelayMs = 50;

// How often a host lets silence have its effect.
inline constexpr int kTickMs = 100;

// Ordinary skew between machines stays far below this.
inline constexpr double kDefaultMaxAheadMs = 10 * 60 * 1000;

// Statistics keep this many examples of bad input, each cut to this length.
inline constexpr size_t kMaxSamples = 16;
inline constexpr size_t kMaxSampleBytes = 512;

// A connection passes on unmatched records at this rate, after a first burst of
// kMaxSamples, each cut to this length.
inline constexpr double kUnmatchedPerSecond = 10;
inline constexpr size_t kMaxUnmatchedBytes = 64 * kKiB;

// A worker decodes once this much is waiting, or this long after the first
// waiting byte. Larger batches would keep queries waiting.
inline constexpr size_t kDecodeBytes = 256 * kKiB;
inline constexpr int kDecodeDelayMs = 20;

// Pushes go to a worker that has a backlog in batches of up to this size. A query would have waited
// for those bytes anyway.
inline constexpr size_t kMaxDealBytes = kMiB;

// A source is paused above the first backlog and resumed at the second. One
// that cannot be paused overflows at the third.
inline constexpr size_t kPauseBacklogBytes = 4 * kMiB;
inline constexpr size_t kResumeBacklogBytes = kMiB;
inline constexpr size_t kMaxBacklogBytes = 64 * kMiB;
static_assert(kDecodeBytes < kResumeBacklogBytes && kResumeBacklogBytes < kPauseBacklogBytes &&
              kPauseBacklogBytes + kMaxRecordBytes < kMaxBacklogBytes);

// Reconnecting waits this long at first, doubling up to the maximum, and starts
// over once a connection has lasted long enough to count as healthy.
inline constexpr double kFirstRetryMs = 500;
inline constexpr double kMaxRetryMs = 8000;
inline constexpr double kHealthyAfterMs = 5000;

// Callbacks that a scope runs at once. Each in flight holds its item and result.
inline constexpr uint32_t kDefaultConcurrency = 10;
inline constexpr uint32_t kMaxConcurrency = 64;

// What a flow's buffer holds unless it says otherwise.
inline constexpr uint32_t kDefaultBufferItems = 16;

// The keys that a stage of typed events remembers, likewise.
inline constexpr uint32_t kDefaultDedupKeys = 64;

// Pulling and delivering recurse once for each merge.
inline constexpr int kMaxMergeDepth = 64;

// The calls of a switchMap that may be running, if all but one ignore their signal. It then waits.
inline constexpr uint32_t kMaxSwitchedCalls = 64;

// The longest delay that JavaScript's timers can hold.
inline constexpr double kMaxFlowDurationMs = 2'147'483'647;

// After this many pulls a source looks at the real clock, and gives way if it has
// held the thread for this long.
inline constexpr uint32_t kPullsPerTimeCheck = 64;
inline constexpr double kTimeSliceMs = 4;

// Failures of cleanup that are kept beside the first error, and events in a trace.
inline constexpr size_t kMaxCleanupErrors = 16;
inline constexpr size_t kMaxTraceEvents = 2048;

// Defaults that a flow host can change. Its text limits can go no higher than
// the second of each pair, since text is held whole.
inline constexpr double kDefaultGraceMs = 5000;
inline constexpr uint32_t kDefaultOutstanding = 4096;
inline constexpr uint32_t kDefaultQueueItems = 4096;
inline constexpr uint32_t kDefaultOutputItems = 10'000;
inline constexpr size_t kDefaultChunkBytes = 64 * kKiB;
inline constexpr size_t kMaxChunkBytes = kMiB;
inline constexpr size_t kDefaultStreamBytes = 16 * kMiB;
inline constexpr size_t kMaxStreamBytes = 64 * kMiB;

// Closing a scope recurses once for each level.
inline constexpr int kMaxScopeDepth = 256;

// The server moves and stores rows in row groups, which end at whichever of these
// comes first. Its journal forgets a row group at a time.
inline constexpr size_t kRowGroupRows = 32 * kKiB;
inline constexpr size_t kRowGroupBytes = kMiB;
static_assert(kRowGroupRows + kBatchRows <= kSentFrameRows, "a row group is one frame");

// A request is decoded whole before any of it is stored.
inline constexpr size_t kDefaultBodyBytes = 64 * kMiB;
inline constexpr size_t kMaxDecodedBodyBytes = 512 * kMiB;
inline constexpr size_t kBodiesInMemory = 4;
inline constexpr size_t kMaxHeaderBytes = 16 * kKiB;

// A client's message becomes a tree, of up to fifty times its size. The server's
// answer is held whole.
inline constexpr size_t kMaxRequestBytes = 4 * kMiB;
inline constexpr size_t kMaxPushBytes = kMiB;
inline constexpr size_t kMaxAnswerBytes = 64 * kMiB;
inline constexpr size_t kMaxNameBytes = 256;

// What one server and one client may have under way.
inline constexpr size_t kDefaultConnections = 1024;
inline constexpr size_t kMaxWindowsOfStream = 256;
inline constexpr size_t kMaxLoads = 16;

// What a sink that is down may keep in the journal, before its stream's input waits.
inline constexpr uint64_t kDefaultSinkBytes = 1024 * kMiB;

// Each is an engine and a journal on some server, and a request for each question.
inline constexpr uint64_t kMaxParts = 256;
inline constexpr size_t kMaxLoadPaths = 10'000;
inline constexpr size_t kMaxCallsInFlight = 64;
inline constexpr size_t kMaxSubscriptions = 256;
inline constexpr size_t kMaxSnapshots = 16;

// A client is too slow once its queue has been over the bound for this long, or
// is this many times over. One large request can fill any queue for a moment.
inline constexpr size_t kDefaultSendQueueBytes = 16 * kMiB;
inline constexpr double kSendQueueGraceMs = 2000;
inline constexpr size_t kSendQueueBursts = 16;

// A peer that has said nothing for this long has gone. The server speaks often
// enough for its clients to tell the same of it.
inline constexpr double kDefaultSilenceMs = 30'000;
inline constexpr int kBeatsPerSilence = 6;
inline constexpr double kOpenTimeoutMs = 30'000;

// How often the server looks at a watched window, its statistics and a followed file.
inline constexpr double kPublishMs = 100;
inline constexpr double kStatusMs = 250;
inline constexpr double kFollowMs = 50;
inline constexpr double kGlobMs = 250;

// What the journal keeps.
inline constexpr size_t kKeptProgressEvents = 200;
inline constexpr double kKeptCommandMs = 24 * 60 * 60 * 1000;
inline constexpr uint64_t kDefaultKeptEvents = 1'000'000;

// One pull of a topic ends at whichever of these comes first.
inline constexpr size_t kPullEvents = 1024;
inline constexpr size_t kPullBytes = kMiB;

// A checkpoint is due after this much input, or twice its own size if that is
// more. A start replays no more than that beyond the rows kept.
inline constexpr size_t kCheckpointBytes = kMiB;

}  // namespace millrace
