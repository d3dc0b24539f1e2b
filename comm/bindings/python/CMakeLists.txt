# The package `halox`: in build/python/ for use in place, or in the wheel that pip builds.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "HALOX_PYTHON needs nanobind for ${Python_EXECUTABLE}. Install that with pip; or run "
                      "`pip install .`, which brings it.")
endif()

nanobind_add_module(halox_python NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS native.cpp)
halox_configure(halox_python)
set(package "${halox_BINARY_DIR}/python/halox")
set_target_properties(halox_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}"
                                              INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  target_link_libraries(halox_python PRIVATE halox) # So that the wheel stands alone.
  target_link_options(halox_python PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(halox-trial PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS halox_python halox-trial DESTINATION halox)
else()
  target_link_libraries(halox_python PRIVATE halox_shared)
  file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/halox" CONFIGURE_DEPENDS halox/*.py halox/*.pyi halox/py.typed)
  foreach(file IN LISTS files)
    configure_file(halox/${file} "${package}/${file}" COPYONLY)
  endforeach()
endif()
