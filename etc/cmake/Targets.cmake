# How every library, plugin and program of the project is built.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(RESERVE_WERROR)
  add_compile_options(-Werror)
endif()
if(RESERVE_SANITIZE)
  add_compile_options(-fsanitize=${RESERVE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${RESERVE_SANITIZE})
  if(RESERVE_SANITIZE_EXCEPT)
    add_compile_options(-fno-sanitize=${RESERVE_SANITIZE_EXCEPT})
  endif()
endif()

# reserve_sources(VARIABLE FOLDER): every .cpp under FOLDER.
function(reserve_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# reserve_library(FOLDER [PUBLIC libraries...] [PRIVATE libraries...]) makes reserve_FOLDER.
#
# The folders depend one way, and the build sees to that. A folder can name only those that were made
# before it. It can include only their headers, since its include path is not the folders' common
# parent, but a directory with one link for each folder that it names.
function(reserve_library folder)
  foreach(library IN LISTS ARGN)
    if(library MATCHES "^reserve_" AND NOT TARGET ${library})
      message(FATAL_ERROR "reserve_${folder} uses ${library}, which must be made before it.")
    endif()
  endforeach()
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${headers}/${folder} SYMBOLIC)

  reserve_sources(sources ${folder})
  if(sources)
    add_library(reserve_${folder} STATIC ${sources})
    target_include_directories(reserve_${folder} PUBLIC ${headers})
  else()
    add_library(reserve_${folder} INTERFACE)
    target_include_directories(reserve_${folder} INTERFACE ${headers})
  endif()
  target_link_libraries(reserve_${folder} ${ARGN})
endfunction()

# reserve_plugin(FOLDER libraries...) makes FOLDER_reserve.so, which exports only what
# FOLDER/exports.map lists. nodelete: libraries that we load keep pointers into the plugin.
function(reserve_plugin folder)
  set(name ${folder}_reserve)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map)
  reserve_sources(sources ${folder})
  add_library(${name} MODULE ${sources} common/no_assertions.cpp)
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${name} PRIVATE reserve_plugin_common ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  install(TARGETS ${name} LIBRARY DESTINATION ${RESERVE_PLUGIN_DIR})
endfunction()

# reserve_program(FOLDER DESTINATION libraries...) makes the program FOLDER.
function(reserve_program folder destination)
  reserve_sources(sources ${folder})
  add_executable(${folder} ${sources})
  target_link_libraries(${folder} PRIVATE ${ARGN})
  install(TARGETS ${folder} RUNTIME DESTINATION ${destination})
endfunction()
