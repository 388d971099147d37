add_library(reserve_plugin_common INTERFACE)
target_include_directories(reserve_plugin_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reserve_plugin_common INTERFACE reserve_slurm)

# Never reserve_libslurm: an RPC from inside slurmctld's locks deadlocks.
reserve_plugin(job_submit reserve_steering reserve_config reserve_store)
reserve_plugin(prep ${CMAKE_DL_LIBS})
# So that the one finds the other: see prep/plugin.cpp.
target_link_options(job_submit_reserve PRIVATE LINKER:-soname,job_submit_reserve.so)
set_target_properties(prep_reserve PROPERTIES INSTALL_RPATH $ORIGIN)
reserve_plugin(spank reserve_gpu ${CMAKE_DL_LIBS})
include(spank/self_contained.cmake)
