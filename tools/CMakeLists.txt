add_compile_definitions(RESERVE_VERSION="${PROJECT_VERSION}")

# reservectl runs these itself, and reserve-web runs them for those who cannot.
reserve_library(commands PUBLIC reserve_remote reserve_watcher reserve_lists reserve_libslurm
  PRIVATE CLI11::CLI11)
reserve_program(reservectl ${CMAKE_INSTALL_BINDIR} reserve_commands)
reserve_program(reserve-gate ${CMAKE_INSTALL_SBINDIR} reserve_gate reserve_libslurm)
if(RESERVE_WEB)
  add_subdirectory(reserve-web)
endif()
