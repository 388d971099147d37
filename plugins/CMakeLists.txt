add_library(reserve_plugin_common INTERFACE)
target_include_directories(reserve_plugin_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reserve_plugin_common INTERFACE reserve_base Slurm::headers)

# Never reserve_libslurm: an RPC from inside slurmctld's locks deadlocks.
reserve_plugin(job_submit reserve_steering reserve_config reserve_store)
reserve_plugin(spank reserve_gpu ${CMAKE_DL_LIBS})
include(spank/self_contained.cmake)
