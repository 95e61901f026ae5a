# Defines `abseil`, the parts of Abseil that Millrace uses, and `abseil_for_re2`, those that RE2 adds.

set(MILLRACE_ABSEIL_DIR "$ENV{MILLRACE_ABSEIL_DIR}" CACHE PATH
  "Abseil's source. A native build can use an installed Abseil instead")
if(MILLRACE_ABSEIL_DIR)
  add_subdirectory("${MILLRACE_ABSEIL_DIR}" abseil EXCLUDE_FROM_ALL SYSTEM)
else()
  find_package(absl REQUIRED)
endif()

include(cmake/archives.cmake)
set(joined_archives "")

# The parts come to a hundred small files, which take ten times as long one by one. So they are
# compiled as one, less those that an earlier call has joined.
function(millrace_abseil_library target)
  list(TRANSFORM ARGN PREPEND absl:: OUTPUT_VARIABLE parts)
  if(NOT MILLRACE_ABSEIL_DIR OR NOT MILLRACE_UNITY)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${parts})
    return()
  endif()
  millrace_find_archives(${parts})
  list(REMOVE_ITEM archives "" ${joined_archives})
  set(joined_archives ${joined_archives} ${archives} PARENT_SCOPE)
  add_library(${target} STATIC)
  foreach(archive IN LISTS archives)
    get_target_property(folder ${archive} SOURCE_DIR)
    get_target_property(sources ${archive} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cc$")
    foreach(source IN LISTS sources)
      get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
      target_sources(${target} PRIVATE "${source}")
      # Each of these has a private name that another file also has.
      if(source MATCHES "/(numbers|symbolize|time|time_zone_posix|utf8_for_code_point|vlog_config)\\.cc$")
        set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} SYSTEM PUBLIC "${MILLRACE_ABSEIL_DIR}")
  target_compile_options(${target} PRIVATE -w)
endfunction()

millrace_abseil_library(abseil
  civil_time cleanup crc32c flat_hash_map flat_hash_set inlined_vector statusor str_format strings
  time)
millrace_abseil_library(abseil_for_re2 absl_check absl_log synchronization)
target_link_libraries(abseil_for_re2 INTERFACE abseil)
