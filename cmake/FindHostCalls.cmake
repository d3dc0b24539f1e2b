# Fails if a kernel reaches a host function.
#   cmake -DPTX=FILE[;FILE...] -P FindHostCalls.cmake      on the output of nvcc -G -ptx
#
# Under --expt-relaxed-constexpr a kernel may call any constexpr function. Where that calls a host function in turn,
# nvcc calls a null pointer instead, without a warning, and the optimiser removes the branch. Only -G keeps the call.
cmake_minimum_required(VERSION 3.22)

# Follows the calls from each kernel, and fails at a function that calls through a pointer.
function(check_ptx file)
  set(name "[A-Za-z_$][A-Za-z0-9_$]*")
  set(definition "\\.(entry|func) +(\\([^)]*\\) *)?(${name})")
  set(call "^([ \t]*call[^,]*,|[ \t]*call[.a-z]*)?[ \t]*(${name}),")
  file(STRINGS "${file}" lines REGEX "${definition}|${call}|\\.callprototype")
  string(REGEX REPLACE "[][]|\\\\" "" lines "${lines}") # Brackets would join the entries of a list.

  set(reached "")
  foreach(line IN LISTS lines)
    if(line MATCHES "${definition}")
      set(function "${CMAKE_MATCH_3}")
      if(CMAKE_MATCH_1 STREQUAL "entry")
        list(APPEND reached "${function}")
        set("path_${function}" "${function}")
      endif()
    elseif(line MATCHES "\\.callprototype")
      set("calls_a_pointer_${function}" ON)
    elseif(line MATCHES "${call}")
      list(APPEND "callees_${function}" "${CMAKE_MATCH_2}")
    endif()
  endforeach()

  while(reached)
    list(POP_FRONT reached function)
    if(calls_a_pointer_${function})
      message(FATAL_ERROR "A kernel calls a host function, or a pointer to a function, by this path (c++filt reads "
                          "the names):\n ${path_${function}}\nnvcc would drop that branch from ${file}. Write the "
                          "operation out, or take it from cuda::std.")
    endif()
    foreach(callee IN LISTS callees_${function})
      if(NOT DEFINED "path_${callee}")
        set("path_${callee}" "${path_${function}}\n ${callee}")
        list(APPEND reached "${callee}")
      endif()
    endforeach()
  endwhile()
endfunction()

if(NOT PTX)
  message(FATAL_ERROR "Name the files to check with -DPTX=FILE, before -P.")
endif()
foreach(file IN LISTS PTX)
  check_ptx("${file}")
endforeach()
