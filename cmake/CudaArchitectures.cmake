# Which GPUs to build for, where the user names none.

# Sets `result` to the architectures of the V100, T4, A100 and H100 and of this machine's cards, less those that
# CMAKE_CUDA_COMPILER does not know. A login node's card may not be the compute nodes', so it replaces none.
function(halox_default_architectures result)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE present ERROR_QUIET
                  RESULT_VARIABLE status TIMEOUT 20)
  if(NOT status EQUAL 0)
    set(present "")
  endif()
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${present}")
  list(TRANSFORM present REPLACE "\\." "")
  list(REMOVE_DUPLICATES present)

  set(chosen 80 90)
  foreach(architecture 70 75 ${present})
    if(architecture IN_LIST known AND architecture GREATER_EQUAL 70)
      list(APPEND chosen ${architecture})
    elseif(architecture IN_LIST present AND architecture LESS 70)
      message(WARNING "This machine's GPU (sm_${architecture}) is too old for halox, which needs sm_70 or later.")
    elseif(architecture IN_LIST present AND architecture LESS 75)
      message(WARNING "This nvcc cannot build for this machine's GPU (sm_${architecture}). Use CUDA 12.")
    endif() # A card that is newer than the toolkit compiles the PTX.
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
