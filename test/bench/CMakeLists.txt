enable_language(C)
set(CMAKE_C_FLAGS_SANDBOX ${CMAKE_CXX_FLAGS_SANDBOX})
find_package(benchmark REQUIRED)

add_executable(bench_client client.c)
target_link_libraries(bench_client PRIVATE Slurm::slurm)

add_executable(bench_decide decide.cpp)
target_link_libraries(bench_decide PRIVATE reserve_rules benchmark::benchmark)

add_library(job_submit_floor MODULE floor.c)
set_target_properties(job_submit_floor PROPERTIES PREFIX "")
target_link_libraries(job_submit_floor PRIVATE reserve_plugin_common)
install(TARGETS job_submit_floor LIBRARY DESTINATION ${RESERVE_PLUGIN_DIR})

add_executable(replay_clock_keeper replay/clock_keeper.c)
add_library(replay_clock_preload MODULE replay/clock_preload.c)
set_target_properties(replay_clock_preload PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
target_link_libraries(replay_clock_preload PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(replay_clock_keeper PRIVATE _GNU_SOURCE)
target_compile_definitions(replay_clock_preload PRIVATE _GNU_SOURCE)
# Into the sandbox's /usr, because SlurmUser may have no way into the build folder.
install(TARGETS replay_clock_preload LIBRARY DESTINATION lib)
