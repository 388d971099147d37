add_library(simulation STATIC
  connection.cpp faults.cpp judgements.cpp months.cpp oracle.cpp people.cpp plugin.cpp promises.cpp slurm.cpp world.cpp)
target_include_directories(simulation PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(simulation PUBLIC reserve_watcher reserve_gate reserve_check reserve_lists PRIVATE SQLite3::SQLite3)

add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE simulation)
add_test(NAME simulation COMMAND simulate)
