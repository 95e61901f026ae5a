# Installs the program, and the libraries as a CMake package. Each takes along what it was built
# with, so that neither needs the build's environment.

include(CMakePackageConfigHelpers)
include("${PROJECT_SOURCE_DIR}/cmake/archives.cmake")
set(CMAKE_INSTALL_MESSAGE NEVER)
set(root "${PROJECT_SOURCE_DIR}")
set(private_libraries lib/millrace)

install(TARGETS millrace RUNTIME_DEPENDENCY_SET loaded DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET loaded
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|libc|libm|libdl|librt|libpthread)\\.so"
  DIRECTORIES ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
  DESTINATION ${private_libraries})
set_target_properties(millrace PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}")
# Some compilers add a path of their own, which CMake would keep.
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/millrace\"
  NEW_RPATH \"$ORIGIN/../${private_libraries}\")")
install(FILES "${root}/LICENSE" "${root}/NOTICE.md" DESTINATION share/doc/millrace)

# The program does not link the engine's library, and it alone is built before an install.
add_dependencies(millrace millrace_engine)
millrace_find_archives(millrace_client millrace_engine)
set(archive_names "")
foreach(archive IN LISTS archives)
  install(FILES "$<TARGET_FILE:${archive}>" DESTINATION ${private_libraries})
  list(APPEND archive_names "$<TARGET_FILE_NAME:${archive}>")
endforeach()
set(library_names "")
foreach(library IN LISTS HIGHWAY_LIBRARY codec_libraries)
  file(REAL_PATH "${library}" library_file)
  install(FILES "${library_file}" DESTINATION ${private_libraries})
  get_filename_component(library_name "${library_file}" NAME)
  list(APPEND library_names "${library_name}")
endforeach()

set(headers FILES_MATCHING PATTERN "*.h" PATTERN "*.inc")
install(DIRECTORY "${root}/native/include/millrace" DESTINATION include ${headers})
# The public signatures use these. They stay in the core, which cannot include from native/.
set(core_headers int128.h json.h status.h word.h)
list(TRANSFORM core_headers PREPEND "${root}/core/base/")
install(FILES ${core_headers} DESTINATION include/millrace/core/base)
if(MILLRACE_ABSEIL_DIR)
  install(DIRECTORY "${MILLRACE_ABSEIL_DIR}/absl" DESTINATION include/millrace ${headers})
endif()

set(package "${CMAKE_BINARY_DIR}/package")
file(READ "${root}/cmake/millraceConfig.cmake.in" config)
string(CONFIGURE "${config}" config @ONLY)
file(GENERATE OUTPUT "${package}/millraceConfig.cmake" CONTENT "${config}")
write_basic_package_version_file("${package}/millraceConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${package}/" DESTINATION lib/cmake/millrace)
