// How values cross between JavaScript and the core. web/src/core.ts is the other half.
//
// Each file here binds one part of the core with Embind, and holds no logic. The TypeScript types
// are generated from the bindings, so name the arguments there: "encode(rows)".
//
//   C++                    In                    Out
//   bool, double, uint32   boolean, number       the same. A uint64_t must cross as a double
//   std::string            string                string. It goes by the character, so keep it short
//   Input                  bytes, or their parts
//   Bytes, BytesView                             Uint8Array
//   Json                   text, to be parsed    unknown
//   Schema                 text, to be parsed    ColumnInfo[]
//   a NamedEnum            its name              its name
//   std::vector<T>                               an array, once register_type() has named it
//   Status, StatusOr<T>                          nothing or T, or else a MillraceError is thrown
//
// A JavaScript exception must never unwind C++ frames: it would skip their destructors and leak
// their stack. So a failure is only noted during the call, and thrown once that has returned. A
// constructor cannot do that; bind a class_function that returns StatusOr<std::unique_ptr<T>>.

#pragma once

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/json.h"
#include "core/base/padded_buffer.h"
#include "core/base/status.h"
#include "core/vector/schema.h"

namespace millrace::wasm {

using emscripten::val;

// A caller's bytes, joined and padded in one copy. They must not be a BytesView, which making
// room for them could empty.
struct Input {
  std::string_view view() const { return buffer.view(); }

  PaddedBuffer buffer;
};

// Bytes that the caller gets a copy of.
struct Bytes {
  std::string bytes;
};

// Bytes that the caller reads or fills in place, until its next call into the core. They must
// outlive the call that returns them.
struct BytesView {
  std::string_view bytes;
};

// The `Glue` of web/src/core.ts. None of its functions throws.
val& Glue();

// Has the current call throw `status` when it returns, unless that is OK.
void FailWith(const absl::Status& status);

// Specialise this for a type that crosses as a plain JavaScript value, with ToJs(), FromJs() or
// both. Then give its TypeScript type to emscripten::register_type().
template <typename T>
struct Conversion;

template <>
struct Conversion<Input> {
  static Input FromJs(const val& bytes);
};

template <>
struct Conversion<Bytes> {
  static val ToJs(const Bytes& bytes);
};

template <>
struct Conversion<BytesView> {
  static val ToJs(BytesView view);
};

template <>
struct Conversion<Json> {
  static val ToJs(const Json& json);

  // A value_object's field must be able to go both ways. JSON only ever comes in as text.
  static Json FromJs(const val& /*value*/) { std::abort(); }
};

template <>
struct Conversion<Schema> {
  static val ToJs(const Schema& schema);
};

template <typename T>
struct Conversion<std::vector<T>> {
  static val ToJs(const std::vector<T>& items) {
    val array = val::array();
    for (const T& item : items) array.call<void>("push", item);
    return array;
  }
};

// The Conversion of an enum whose values index `kNames`.
template <typename Enum, const auto& kNames>
struct NamedEnum {
  static void Register() {
    emscripten::register_type<Enum>(absl::StrCat("'", absl::StrJoin(kNames, "' | '"), "'").c_str());
  }

  static val ToJs(Enum value) { return val(std::string(kNames[static_cast<size_t>(value)])); }

  static Enum FromJs(const val& name) {
    return static_cast<Enum>(std::ranges::find(kNames, name.as<std::string>()) -
                             std::begin(kNames));
  }
};

// From the text of a ColumnInfo[].
absl::StatusOr<Schema> ParseSchema(std::string_view columns);

}  // namespace millrace::wasm

namespace emscripten::internal {

template <typename T>
struct BindingType<T, std::void_t<decltype(sizeof(millrace::wasm::Conversion<T>))>> {
  using WireType = EM_VAL;

  static WireType toWireType(const T& value) {
    return millrace::wasm::Conversion<T>::ToJs(value).release_ownership();
  }
  static T fromWireType(WireType handle) {
    return millrace::wasm::Conversion<T>::FromJs(val::take_ownership(handle));
  }
};

template <>
struct TypeID<absl::Status> : TypeID<void> {};

template <>
struct BindingType<absl::Status> {
  using WireType = void;

  static void toWireType(const absl::Status& status) { millrace::wasm::FailWith(status); }
};

template <typename T>
struct TypeID<absl::StatusOr<T>> : TypeID<T> {};

template <typename T>
struct BindingType<absl::StatusOr<T>> {
  using WireType = typename BindingType<T>::WireType;

  static WireType toWireType(absl::StatusOr<T> result) {
    millrace::wasm::FailWith(result.status());
    return BindingType<T>::toWireType(result.ok() ? *std::move(result) : T());
  }
};

}  // namespace emscripten::internal
