# shellcheck shell=bash
# Installs what is missing and builds halox. Sourced by local.sh and the test scripts.
# A compiler, MPI or CUDA that is already on the PATH is used as it is, and CUDA is never installed.

halox_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
halox_build=${HALOX_BUILD:-$halox_root/build}

say() { echo "halox: $*" >&2; }
have() { command -v "$1" >/dev/null; }
have_header() { echo "#include <$1>" | "${CXX:-c++}" -std=c++20 -E -x c++ - &>/dev/null; }

can_install() {
  have apt-get || return 1
  ((EUID == 0)) && return
  have sudo || return 1
  sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] && sudo -v; }
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq) log
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  say "installing $*"
  log=$({ "${apt[@]}" update; "${apt[@]}" install -y --no-install-recommends "$@"; } 2>&1) && return
  echo "$log" >&2
  return 1
}

# Arguments are COMMAND:PACKAGE. There is no building without these.
require_tools() {
  local tool commands=() packages=()
  for tool in "$@"; do
    have "${tool%%:*}" || { commands+=("${tool%%:*}") && packages+=("${tool#*:}"); }
  done
  ((${#packages[@]} == 0)) && return
  can_install && apt_install "${packages[@]}" && return
  say "missing: ${commands[*]}. Load the modules that provide them, or ask for: apt-get install ${packages[*]}"
  return 1
}

# Arguments are HEADER:PACKAGE. CMake fetches or does without those that apt cannot bring.
want_libraries() {
  local library packages=()
  for library in "$@"; do have_header "${library%%:*}" || packages+=("${library#*:}"); done
  ((${#packages[@]} == 0)) && return
  can_install && apt_install "${packages[@]}" && return
  say "cannot install ${packages[*]}; CMake will look for them elsewhere, and fetch what it needs with git"
}

install_for_program() {
  local tools=("${CXX:-c++}:g++" cmake:cmake)
  have ninja || tools+=(make:make)
  # Cray's compiler wrappers bring their MPI with them.
  [[ -n ${CRAY_MPICH_DIR:-} ]] || have mpic++ || have mpiicpx || tools+=(mpicxx:libopenmpi-dev)
  require_tools "${tools[@]}" || return
  local libraries=(yaml-cpp/yaml.h:libyaml-cpp-dev CLI/CLI.hpp:libcli11-dev fmt/format.h:libfmt-dev
    nlohmann/json.hpp:nlohmann-json3-dev png.h:libpng-dev)
  # The distribution's parallel HDF5 suits only the distribution's Open MPI.
  if [[ $(realpath "$(command -v mpicxx)" 2>/dev/null) == /usr/bin/opal_wrapper ]]; then
    libraries+=(hdf5/openmpi/H5version.h:libhdf5-openmpi-dev)
  fi
  want_libraries "${libraries[@]}"
}

# build "TARGET..." [CMAKE_OPTION...]
build() {
  local targets options=("${@:2}") log=$halox_build/build.log jobs
  read -ra targets <<<"$1"
  [[ -e $halox_build/CMakeCache.txt ]] || ! have ninja || options+=(-G Ninja)
  # A compiler can take 1 GB, and a login node is shared.
  jobs=$(awk -v cores="$(nproc)" '/MemAvailable/ {n = int($2 / 2^20); if (n > cores) n = cores; if (n > 16) n = 16
                                                  print (n < 1 ? 1 : n)}' /proc/meminfo)
  say "building in $halox_build; the first time takes a few minutes (see build.log there)"
  mkdir -p "$halox_build"
  {
    cmake -S "$halox_root" -B "$halox_build" "${options[@]}" &&
      cmake --build "$halox_build" --target "${targets[@]}" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}"
  } &>"$log" && return
  tail -n 60 "$log" >&2
  say "the build failed; the whole log is $log"
  return 1
}

# The value of a variable in the build's CMake cache.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$halox_build/CMakeCache.txt"; }
