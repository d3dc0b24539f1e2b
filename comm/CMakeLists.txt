file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp capability/*.cpp exchange/*.cpp methods/*.cpp plan/*.cpp
     platform/*.cpp)
add_library(halox_comm OBJECT ${sources})
halox_configure(halox_comm)
halox_compile_by_folder(halox_comm "exchange|bindings|plan" "methods|capability|platform")
# The loops over cells are in kernels/.
target_compile_options(halox_comm PRIVATE $<$<NOT:$<CONFIG:Debug>>:${HALOX_PER_CELL_FLAG}>)
target_link_libraries(halox_comm PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX)
set_target_properties(halox_comm PROPERTIES POSITION_INDEPENDENT_CODE ON)
file(RELATIVE_PATH libdir_to_bindir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
target_compile_definitions(halox_comm PRIVATE HALOX_LIBDIR_TO_BINDIR="${libdir_to_bindir}")

add_library(halox STATIC $<TARGET_OBJECTS:halox_comm> $<TARGET_OBJECTS:halox_runtime>)
add_library(halox_shared SHARED $<TARGET_OBJECTS:halox_comm> $<TARGET_OBJECTS:halox_runtime>)
add_library(halox::halox ALIAS halox)
add_library(halox::shared ALIAS halox_shared)
foreach(library halox halox_shared)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX)
  target_compile_features(${library} INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
  target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${halox_SOURCE_DIR}/kernels/include>"
                                                  "$<BUILD_INTERFACE:${halox_SOURCE_DIR}/comm/include>")
  # An installed halox finds these anew, for the languages of the project that uses it.
  target_link_libraries(${library} PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
  foreach(needed OpenMP::OpenMP_CXX ${HALOX_CUDA_RUNTIME} ${CMAKE_DL_LIBS})
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:${needed}>)
  endforeach()
endforeach()
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(halox_shared PRIVATE "LINKER:--version-script=${exports}")
set_target_properties(halox_shared PROPERTIES OUTPUT_NAME halox EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINK_DEPENDS "${exports}"
                      LIBRARY_OUTPUT_DIRECTORY "${halox_BINARY_DIR}")
if(SKBUILD OR NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(halox_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

file(GLOB sources CONFIGURE_DEPENDS trial_program/*.cpp)
add_library(halox_trial_main OBJECT ${sources})
halox_configure(halox_trial_main)
target_link_libraries(halox_trial_main PRIVATE MPI::MPI_CXX)
add_executable(halox-trial $<TARGET_OBJECTS:halox_trial_main>)
target_link_libraries(halox-trial PRIVATE halox)

if(HALOX_HAS_FORTRAN)
  add_subdirectory(bindings/fortran)
endif()
if(HALOX_PYTHON)
  add_subdirectory(bindings/python)
endif()
