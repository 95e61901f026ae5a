# Defines `abseil`: the parts of Abseil that Millrace uses.

set(MILLRACE_ABSEIL_DIR "$ENV{MILLRACE_ABSEIL_DIR}" CACHE PATH
  "Abseil's source. A native build can use an installed Abseil instead")
if(MILLRACE_ABSEIL_DIR)
  add_subdirectory("${MILLRACE_ABSEIL_DIR}" abseil EXCLUDE_FROM_ALL SYSTEM)
else()
  find_package(absl REQUIRED)
endif()

set(parts civil_time cleanup crc32c flat_hash_map flat_hash_set statusor str_format strings time)
list(TRANSFORM parts PREPEND absl::)
if(NOT MILLRACE_ABSEIL_DIR OR NOT MILLRACE_UNITY)
  add_library(abseil INTERFACE)
  target_link_libraries(abseil INTERFACE ${parts})
  return()
endif()

# They come to a hundred small files, which take ten times as long one by one.
include(cmake/archives.cmake)
millrace_find_archives(${parts})
add_library(abseil STATIC)
foreach(archive IN LISTS archives)
  get_target_property(folder ${archive} SOURCE_DIR)
  get_target_property(sources ${archive} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  foreach(source IN LISTS sources)
    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
    target_sources(abseil PRIVATE "${source}")
    # Each of these has a private name that another file also has.
    if(source MATCHES "/(numbers|symbolize|time|time_zone_posix|utf8_for_code_point)\\.cc$")
      set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endforeach()
set_target_properties(abseil PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(abseil SYSTEM PUBLIC "${MILLRACE_ABSEIL_DIR}")
target_compile_options(abseil PRIVATE -w)
