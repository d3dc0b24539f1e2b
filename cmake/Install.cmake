# A prefix that can be moved, and the source archive.

include(CMakePackageConfigHelpers)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/halox")
set_property(TARGET halox halox_shared APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# MPI often lives outside the system's paths.
set_target_properties(halox_shared halox-trial PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS halox halox_shared halox-trial EXPORT haloxTargets)
if(HALOX_HAS_FORTRAN)
  set(modules "${CMAKE_INSTALL_INCLUDEDIR}/halox/fortran")
  target_include_directories(halox_fortran_module INTERFACE $<INSTALL_INTERFACE:${modules}>)
  install(TARGETS halox_fortran_module halox_fortran halox_fortran_static EXPORT haloxTargets)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/comm/bindings/fortran/modules/" DESTINATION "${modules}")
endif()
install(DIRECTORY kernels/include/ comm/include/ TYPE INCLUDE)
install(EXPORT haloxTargets NAMESPACE halox:: DESTINATION "${package_directory}")

# What the static library needs from a linker that is not C++'s.
set(runtime_libraries ${OpenMP_CXX_LIB_NAMES} ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
list(FILTER runtime_libraries EXCLUDE REGEX "^(c|gcc|gcc_s)$")
list(REMOVE_DUPLICATES runtime_libraries)

# The wrappers beside C++'s belong to the same MPI.
set(mpi_wrappers "\"CXX=${MPI_CXX_COMPILER}\"")
if(MPI_CXX_COMPILER MATCHES "^(.*)/mpi(cxx|c\\+\\+|CC)([^/]*)$")
  set(folder "${CMAKE_MATCH_1}")
  string(APPEND mpi_wrappers " \"C=${folder}/mpicc${CMAKE_MATCH_3}\" \"Fortran=${folder}/mpif90${CMAKE_MATCH_3}\"")
endif()

configure_file(cmake/haloxConfig.cmake.in haloxConfig.cmake @ONLY)
write_basic_package_version_file(haloxConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/haloxConfig.cmake" "${PROJECT_BINARY_DIR}/haloxConfigVersion.cmake"
              cmake/FindHostCalls.cmake DESTINATION "${package_directory}")

file(RELATIVE_PATH pkgconfig_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH libdir_in_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH includedir_in_prefix "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM runtime_libraries PREPEND -l REGEX "^[^/]" OUTPUT_VARIABLE pkgconfig_private_libraries)
if(HALOX_HAS_CUDA)
  string(REPLACE "CUDA::" "-l" cuda_runtime ${HALOX_CUDA_RUNTIME})
  list(PREPEND pkgconfig_private_libraries -L${CUDAToolkit_LIBRARY_DIR} ${cuda_runtime} -lrt)
endif()
list(JOIN pkgconfig_private_libraries " " pkgconfig_private_libraries)
foreach(name halox halox-fortran)
  if(name STREQUAL "halox" OR HALOX_HAS_FORTRAN)
    configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  endif()
endforeach()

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
