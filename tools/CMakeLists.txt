add_compile_definitions(RESERVE_VERSION="${PROJECT_VERSION}")

reserve_program(reservectl ${CMAKE_INSTALL_BINDIR} reserve_ops reserve_libslurm CLI11::CLI11)
reserve_program(reserve-gate ${CMAKE_INSTALL_SBINDIR} reserve_ops reserve_libslurm)
if(RESERVE_WEB)
  add_subdirectory(reserve-web)
endif()
