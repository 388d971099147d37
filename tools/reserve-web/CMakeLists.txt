# Defines what assets.hpp declares. Made when configuring, so that linters find it with no build.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(code "#include \"assets.hpp\"\n\nstd::string_view reserve::web::asset(std::string_view name) {\n")
foreach(path IN LISTS assets)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR}/page "${path}")
  file(SIZE "${path}" size)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "    if (name == \"${name}\") return {\"${bytes}\", ${size}};\n")
endforeach()
file(GENERATE OUTPUT assets.cpp CONTENT "${code}    return {};\n}\n")

reserve_sources(sources .)
add_executable(reserve-web ${sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_include_directories(reserve-web PRIVATE . ${MICROHTTPD_INCLUDE_DIR})
target_link_libraries(reserve-web PRIVATE reserve_commands CLI11::CLI11
  Threads::Threads ${MICROHTTPD_LIBRARY})
install(TARGETS reserve-web RUNTIME DESTINATION ${CMAKE_INSTALL_SBINDIR})
