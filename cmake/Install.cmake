# A prefix that can be moved, and the source archive.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/halox")
set_property(TARGET halox APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(halox-trial PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON) # MPI often lives outside the system's paths.
install(TARGETS halox halox-trial EXPORT haloxTargets)
install(DIRECTORY kernels/include/ comm/include/ TYPE INCLUDE)
install(EXPORT haloxTargets NAMESPACE halox:: DESTINATION "${package_directory}")
configure_file(cmake/haloxConfig.cmake.in haloxConfig.cmake @ONLY)
write_basic_package_version_file(haloxConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/haloxConfig.cmake" "${PROJECT_BINARY_DIR}/haloxConfigVersion.cmake"
              cmake/FindHostCalls.cmake DESTINATION "${package_directory}")

if(TARGET halox_program)
  set_target_properties(halox_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS halox_program)
  install(DIRECTORY inputs jobscripts DESTINATION "${CMAKE_INSTALL_DATADIR}/halox" USE_SOURCE_PERMISSIONS
          PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY docs/ TYPE DOC)
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME halox-${PROJECT_VERSION})
set(CPACK_VERBATIM_VARIABLES ON)
string(REGEX REPLACE "([][+.*()^$?|\\\\])" "\\\\\\1" root "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${root}/(\\.git|build[^/]*|out|gpu-results[^/]*|deps)(/|$)" "/__pycache__/" "/\\.[a-z]+_cache/")
include(CPack)
