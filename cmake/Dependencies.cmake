# The small libraries of the program and the tests. The halox library needs none of them.

include(FetchContent)

# Finds an installed package, or else builds a pinned version: from HALOX_SOURCES_DIR/<repository's name> if that
# exists, otherwise from GitHub. Further arguments are NAME=VALUE options for that build.
function(halox_require package least_version repository tag)
  find_package(${package} ${least_version} CONFIG QUIET)
  if(${package}_FOUND)
    return()
  endif()
  cmake_path(GET repository FILENAME name)
  string(TOUPPER ${name} upper_name)
  if(HALOX_SOURCES_DIR AND EXISTS "${HALOX_SOURCES_DIR}/${name}")
    set(FETCHCONTENT_SOURCE_DIR_${upper_name} "${HALOX_SOURCES_DIR}/${name}")
  else()
    message(STATUS "halox: ${package} is not installed; fetching ${repository} ${tag}. Offline, put that source in "
                   "DIR/${name} and configure with -DHALOX_SOURCES_DIR=DIR")
  endif()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(BUILD_SHARED_LIBS OFF)
  foreach(option IN LISTS ARGN)
    string(REPLACE "=" ";" pair ${option})
    set(${pair})
  endforeach()
  # Naming a folder without a CMakeLists.txt only fetches, so that the library can be kept out of the installation.
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON
                       GIT_SUBMODULES "" SOURCE_SUBDIR fetch-only)
  FetchContent_MakeAvailable(${name})
  string(TOLOWER ${name} name)
  set(halox_${name}_source "${${name}_SOURCE_DIR}" PARENT_SCOPE)
  if(NOT HEADERS_ONLY)
    add_subdirectory("${${name}_SOURCE_DIR}" "${${name}_BINARY_DIR}" EXCLUDE_FROM_ALL)
  endif()
endfunction()

macro(halox_require_program_libraries)
  halox_require(yaml-cpp "" jbeder/yaml-cpp 0.8.0 YAML_CPP_BUILD_TOOLS=OFF YAML_CPP_FORMAT_SOURCE=OFF)
  halox_require(fmt 8 fmtlib/fmt 10.2.1)
  halox_require(CLI11 2.1 CLIUtils/CLI11 v2.4.2)
  halox_require(nlohmann_json 3.10 nlohmann/json v3.11.3)
  if(NOT TARGET yaml-cpp::yaml-cpp) # Version 0.7 has no namespace.
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
  endif()
endmacro()
