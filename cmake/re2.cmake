# Defines `re2`.

set(MILLRACE_RE2_DIR "$ENV{MILLRACE_RE2_DIR}" CACHE PATH
  "RE2's source. A native build can use an installed RE2 instead")
if(NOT MILLRACE_RE2_DIR)
  find_package(re2 REQUIRED)
  add_library(re2 ALIAS re2::re2)
  return()
endif()

set(sources
  re2/bitmap256 re2/bitstate re2/compile re2/dfa re2/nfa re2/onepass re2/parse re2/perl_groups
  re2/prog re2/re2 re2/regexp re2/simplify re2/tostring re2/unicode_casefold re2/unicode_groups
  util/rune util/strutil)
list(TRANSFORM sources REPLACE ".+" "${MILLRACE_RE2_DIR}/\\0.cc")
add_library(re2 STATIC EXCLUDE_FROM_ALL ${sources})
set_target_properties(re2 PROPERTIES UNITY_BUILD ${MILLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# Each of these has a private name that another file also has.
list(FILTER sources INCLUDE REGEX "/(nfa|onepass|prog|re2|simplify)\\.cc$")
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(re2 SYSTEM PUBLIC "${MILLRACE_RE2_DIR}")
target_compile_options(re2 PRIVATE -w "-ffile-prefix-map=${MILLRACE_RE2_DIR}=re2")
target_link_libraries(re2 PUBLIC abseil_for_re2)
