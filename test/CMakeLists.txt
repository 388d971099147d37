find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

if(RESERVE_SANITIZE MATCHES undefined)
  # The product's libraries keep these checks. In the tests' own code they nearly double the build.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
endif()

add_library(test_main STATIC support/catch_main.cpp)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_main PUBLIC Catch2::Catch2)
target_compile_definitions(test_main PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_subdirectory(fuzz)
add_subdirectory(simulation)

reserve_sources(unit_sources unit)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE test_main rapidcheck reserve_commands reserve_gpu reserve_slurm Slurm::slurm)
# Optimising tests takes longer than it saves.
target_compile_options(test_main PRIVATE -O0)
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE fuzz_targets simulation)
# The parts of reserve-web that need no HTTP library.
foreach(part limits/budget limits/workers http/connections)
  target_sources(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/tools/reserve-web/${part}.cpp)
endforeach()
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/tools/reserve-web)
add_test(NAME unit COMMAND unit_tests)

# The plugin's sources against a stand-in for slurmctld, for ThreadSanitizer.
reserve_sources(thread_sources threads)
reserve_sources(plugin_sources ../plugins/job_submit)
add_executable(plugin_threads EXCLUDE_FROM_ALL ${thread_sources} ${plugin_sources})
target_include_directories(plugin_threads PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(plugin_threads PRIVATE reserve_plugin_common reserve_steering reserve_config reserve_store Threads::Threads)
