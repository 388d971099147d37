reserve_library(base PUBLIC fmt::fmt Threads::Threads)
reserve_library(model PUBLIC reserve_base)
reserve_library(rules PUBLIC reserve_model)
reserve_library(steering PUBLIC reserve_rules)
reserve_library(config PUBLIC reserve_model PRIVATE yaml-cpp::yaml-cpp)
reserve_library(gpu PUBLIC reserve_config)
# The SPANK plugin uses these two, and must not get yaml-cpp along with them.
set_source_files_properties(config/conf_lines.cpp config/paths.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
reserve_library(store PUBLIC reserve_model PRIVATE SQLite3::SQLite3)
reserve_library(output PUBLIC reserve_base PRIVATE nlohmann_json::nlohmann_json)
reserve_library(slurm INTERFACE reserve_rules Slurm::headers)
# The interface is apart from libslurm, so that everything below can be tested with no Slurm.
reserve_library(cluster PUBLIC reserve_rules)
reserve_library(libslurm PUBLIC reserve_cluster PRIVATE reserve_slurm Slurm::slurm)

reserve_library(site PUBLIC reserve_cluster reserve_steering reserve_config reserve_store reserve_output)
reserve_library(access PUBLIC reserve_site)
reserve_library(history PUBLIC reserve_site)
reserve_library(upkeep PUBLIC reserve_site)
reserve_library(queue PUBLIC reserve_upkeep)
reserve_library(starter PUBLIC reserve_queue)
reserve_library(usage PUBLIC reserve_access reserve_queue)
reserve_library(sync PUBLIC reserve_starter reserve_usage)
reserve_library(gate PUBLIC reserve_sync)

reserve_library(picking PUBLIC reserve_access reserve_history)
reserve_library(edits PUBLIC reserve_picking reserve_queue)
reserve_library(impact PUBLIC reserve_access reserve_queue)
reserve_library(write PUBLIC reserve_edits reserve_impact reserve_sync)
reserve_library(monitor PUBLIC reserve_write)
reserve_library(watcher PUBLIC reserve_monitor)

reserve_library(lists PUBLIC reserve_history reserve_sync)
reserve_library(why PUBLIC reserve_lists)
reserve_library(imports PUBLIC reserve_edits)
reserve_library(check PUBLIC reserve_imports reserve_lists)
reserve_library(remote PUBLIC reserve_check PRIVATE nlohmann_json::nlohmann_json ${MUNGE_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(reserve_remote SYSTEM PRIVATE ${MUNGE_INCLUDE_DIR} ${CURL_INCLUDE_DIR})

set_source_files_properties(libslurm/switches.cpp PROPERTIES
  COMPILE_DEFINITIONS "SLURM_BIN_DIR=\"${SLURM_BIN_DIR}\"")
set_source_files_properties(config/paths.cpp PROPERTIES
  COMPILE_DEFINITIONS "SLURM_CONF_DIR=\"${SLURM_CONF_DIR}\";PLUGIN_DIR=\"${RESERVE_PLUGIN_DIR}\";SBIN_DIR=\"${CMAKE_INSTALL_FULL_SBINDIR}\"")
