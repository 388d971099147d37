# Finds what the product is built with, and refuses a version older than any that it has been built
# with. docs/building.md has the same numbers.

# at_least(NAME FOUND LEAST [ADVICE]). The error lets CMake go on, so one run names every cause.
function(at_least name found least)
  if(NOT found MATCHES "^[0-9]")
    message(WARNING "Cannot tell the version of ${name}. reservectl needs ${least} or later.")
  elseif(found VERSION_LESS least)
    message(SEND_ERROR "reservectl needs ${name} ${least} or later, and found ${found}. " ${ARGN})
  endif()
  set(versions_found ${versions_found} "${name} ${found}" PARENT_SCOPE)
endfunction()

# version_in(VARIABLE FILE REGEX): what the first group of REGEX matches in FILE, else nothing.
function(version_in variable file regex)
  set(line "")
  if(EXISTS ${file})
    file(STRINGS ${file} line REGEX "${regex}" LIMIT_COUNT 1)
  endif()
  string(REGEX MATCH "${regex}" line "${line}")
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  at_least(g++ "${CMAKE_CXX_COMPILER_VERSION}" 11
    "On EL8, install gcc-toolset-14, source /opt/rh/gcc-toolset-14/enable and use a new build folder.")
endif()

find_package(Slurm REQUIRED)
at_least(Slurm "${SLURM_RELEASE}" 22.05
  "Install a newer one, such as SchedMD's packages, or name its place with -DSLURM_PREFIX.")

find_package(SQLite3 REQUIRED)
at_least(SQLite "${SQLite3_VERSION}" 3.26.0)
if(NOT TARGET SQLite3::SQLite3)  # before CMake 4.3
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

find_package(fmt REQUIRED)
at_least(fmt "${fmt_VERSION}" 6.2.1)

find_package(yaml-cpp REQUIRED)
at_least(yaml-cpp "${yaml-cpp_VERSION}" 0.6.2)
if(NOT TARGET yaml-cpp::yaml-cpp)  # before yaml-cpp 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

find_package(nlohmann_json REQUIRED)
at_least(nlohmann/json "${nlohmann_json_VERSION}" 3.6.1)

find_package(CLI11 REQUIRED)
at_least(CLI11 "${CLI11_VERSION}" 1.9.1)

find_package(Threads REQUIRED)

# Debian's package has neither a CMake file nor a version. Every release has what we use.
find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)

# Only the headers: libcurl is loaded when first used.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
version_in(version ${CURL_INCLUDE_DIR}/curl/curlver.h "define LIBCURL_VERSION +\"([0-9.]+)")
at_least(libcurl "${version}" 7.61.1)

# munge.h has no version.
find_path(MUNGE_INCLUDE_DIR munge.h REQUIRED)
find_library(MUNGE_LIBRARY munge REQUIRED)
get_filename_component(munge_library_dir ${MUNGE_LIBRARY} DIRECTORY)
version_in(version ${munge_library_dir}/pkgconfig/munge.pc "^Version: *([0-9.]+)")
at_least(munge "${version}" 0.5.13)

if(RESERVE_WEB)
  set(without_web "Or leave reserve-web out with -DRESERVE_WEB=OFF.")
  find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
  find_library(MICROHTTPD_LIBRARY microhttpd)
  if(NOT MICROHTTPD_INCLUDE_DIR OR NOT MICROHTTPD_LIBRARY)
    message(FATAL_ERROR "reserve-web needs libmicrohttpd. Install libmicrohttpd-dev (or "
      "libmicrohttpd-devel). ${without_web}")
  endif()
  # 0x00095900 is 0.9.59.
  version_in(version ${MICROHTTPD_INCLUDE_DIR}/microhttpd.h "define MHD_VERSION +0x([0-9]+)")
  string(REGEX REPLACE "^(..)(..)(..).*" "\\1.\\2.\\3" version "${version}")
  string(REGEX REPLACE "0([0-9])" "\\1" version "${version}")
  at_least(libmicrohttpd "${version}" 0.9.59 "Install a newer one. ${without_web}")
endif()

list(JOIN versions_found ", " versions_found)
message(STATUS "Building with ${versions_found}")
file(WRITE ${PROJECT_BINARY_DIR}/versions.txt "CMake ${CMAKE_VERSION}, ${versions_found}\n")
