set(names float32 float64 complex64 complex128 int32 int64)
set(elements "real(c_float)" "real(c_double)" "complex(c_float_complex)" "complex(c_double_complex)" "integer(c_int32_t)"
             "integer(c_int64_t)")
foreach(name element IN ZIP_LISTS names elements)
  configure_file(halox_view.f90.in halox_view_${name}.f90 @ONLY)
  list(APPEND views "${CMAKE_CURRENT_BINARY_DIR}/halox_view_${name}.f90")
endforeach()

# One archive, and two targets for it: over the shared library, and over the static one.
add_library(halox_fortran_module STATIC halox_c.f90 halox_fields.f90 halox_views.f90 ${views} halox.f90)
set_target_properties(halox_fortran_module PROPERTIES OUTPUT_NAME halox_fortran EXPORT_NAME fortran_module
                      POSITION_INDEPENDENT_CODE ON Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/modules")
target_include_directories(halox_fortran_module INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>")
halox_configure(halox_fortran_module)

add_library(halox_fortran INTERFACE)
add_library(halox_fortran_static INTERFACE)
target_link_libraries(halox_fortran INTERFACE halox_fortran_module halox_shared)
target_link_libraries(halox_fortran_static INTERFACE halox_fortran_module halox)
foreach(name fortran fortran_static)
  add_library(halox::${name} ALIAS halox_${name})
  set_target_properties(halox_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
