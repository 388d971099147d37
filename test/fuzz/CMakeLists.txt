# Every build compiles these, so that they keep up; only test/fuzz/run links them with libFuzzer.
add_library(fuzz_targets STATIC targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(fuzz_targets PUBLIC reserve_imports reserve_gpu)
add_library(fuzz_entry OBJECT entry.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)

if(RESERVE_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
