# The libraries that the core needs, as targets that suit either platform.

include(cmake/abseil.cmake)
include(cmake/re2.cmake)

# Exposes one library's folder without the headers beside it, which may be those
# of another platform's C library.
function(millrace_header_library target folder header)
  find_path(${target}_DIR "${folder}/${header}" REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  set(isolated "${CMAKE_BINARY_DIR}/include/${target}")
  file(MAKE_DIRECTORY "${isolated}")
  file(CREATE_LINK "${${target}_DIR}/${folder}" "${isolated}/${folder}" SYMBOLIC)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE "${isolated}")
endfunction()

millrace_header_library(fast_float fast_float fast_float.h)
millrace_header_library(highway hwy highway.h)
millrace_header_library(flatbuffers flatbuffers flatbuffers.h)
find_program(FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)

if(EMSCRIPTEN)
  target_compile_definitions(highway INTERFACE HWY_COMPILE_ONLY_STATIC)
else()
  # The library picks the vector target at run time. The kernels keep vectors in
  # arrays, which rules out those whose width is not known when compiling.
  find_library(HIGHWAY_LIBRARY hwy REQUIRED)
  target_link_libraries(highway INTERFACE "${HIGHWAY_LIBRARY}")
  # Numbers are read with a byte shuffle that is inlined, and so not dispatched. Every x86 processor
  # of the last ten years has it.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(highway INTERFACE -march=x86-64-v2)
    target_compile_definitions(highway INTERFACE HWY_DISABLE_PCLMUL_AES)
  endif()
  set(unused HWY_SSSE3 HWY_AVX3_DL HWY_AVX3_ZEN4 HWY_AVX3_SPR HWY_AVX10_2 HWY_ALL_SVE HWY_RVV)
  list(JOIN unused "|" unused)
  target_compile_definitions(highway INTERFACE "HWY_DISABLED_TARGETS=(${unused})")
endif()
