# shellcheck shell=bash
# Builds and installs from the source archive, moves the prefix, and uses it as users would.
: "${halox_build:?}" "${halox_root:?}"

stage_install() {
  local work main_build=$halox_build main_root=$halox_root
  work=$(mktemp -d)
  cpack --config "$halox_build/CPackSourceConfig.cmake" -B "$work" >/dev/null
  tar -C "$work" -xf "$work"/halox-*.tar.gz
  HALOX_MPIEXEC=$(cached MPIEXEC_EXECUTABLE)
  local -x HALOX_MPIEXEC

  # example NAME CMAKE_OPTION...
  example() {
    cmake -S app/examples/gray_scott -B "$work/$1" -G Ninja "${@:2}" >/dev/null
    cmake --build "$work/$1" >/dev/null
    tests/support/launch.sh -n 3 "$work/$1/gray_scott"
  }

  say "from the archive, without CUDA, HDF5 or libpng"
  local halox_root
  halox_root=$(echo "$work"/halox-*[0-9])
  local halox_build=$halox_root/build
  local -x CCACHE_BASEDIR=$halox_root
  build all -DHALOX_TESTS=ON -DHALOX_WERROR=ON -DHALOX_CUDA=OFF -DHALOX_HDF5=OFF -DHALOX_PNG=OFF -DHALOX_FORTRAN=OFF
  local without_cuda=(env HALOX_TEST_PYTHON=OFF HALOX_BUILD="$halox_build" "$halox_root/tests/run.sh" --all --label-exclude 'long|heavy')
  if "${without_cuda[@]}" &>"$work/log"; then return 1; fi
  grep 'CI must test the GPU code' "$work/log"
  local some=(--tests-regex '^(unit|exchange.deferred|cli.(bindings|fallback|optional_methods|layout|run))$')
  ! is_full || some=(--exclude-regex 'eager|random')
  CI='' "${without_cuda[@]}" "${some[@]}" 2>&1 | tee "$work/log"
  grep -q 'NO GPU CODE WAS TESTED' "$work/log"
  grep -q 'it needs nvcc' "$work/log"
  cmake --install "$halox_build" --prefix "$work/first" >/dev/null
  mv "$work/first" "$work/moved here"
  rm -rf "$halox_root"
  (cd "$work" && "moved here/share/halox/jobscripts/local.sh")
  example installed -DCMAKE_PREFIX_PATH="$work/moved here"
  # shellcheck disable=SC2016 # Markdown's backquotes.
  sed -n '/^```cpp/,/^```/{/^```/!p}' docs/library.md >"$work/manual.cpp"
  mpicxx -std=c++20 -fopenmp -DOMPI_SKIP_MPICXX -I"$work/moved here/include" "$work/manual.cpp" "$work/moved here"/lib*/libhalox.a \
    -o "$work/manual"
  tests/support/launch.sh -n 2 "$work/manual"

  say "the examples with CUDA, one on the installed emulator, and one through FetchContent, which must not look for the program's libraries"
  cmake --install "$main_build" --prefix "$work/with-cuda" >/dev/null
  example cuda -DCMAKE_PREFIX_PATH="$work/with-cuda"
  cmake -S app/examples/lattice_boltzmann -B "$work/emulated" -G Ninja -DCMAKE_PREFIX_PATH="$work/with-cuda" -DON_EMULATOR=ON >/dev/null
  cmake --build "$work/emulated" >/dev/null
  LD_LIBRARY_PATH=$work/with-cuda/lib HALOX_EMULATED_MPI=aware tests/support/launch.sh -n 2 "$work/emulated/lattice_boltzmann" | grep 'a checked exchange'
  tar -C "$work" -xf "$work"/halox-*.tar.gz
  git -C "$halox_root" init --quiet --initial-branch=main
  git -C "$halox_root" add --all
  git -C "$halox_root" -c user.name=CI -c user.email= commit --quiet --message "The source archive"
  example fetched -DHALOX_REPOSITORY="file://$halox_root" -DHALOX_CUDA=OFF
  if grep -E '^(yaml-cpp|fmt|CLI11|nlohmann_json|HDF5|PNG)_' "$work/fetched/CMakeCache.txt"; then return 1; fi
  rm -rf "$work"
  halox_root=$main_root halox_build=$main_build use_packages
}
