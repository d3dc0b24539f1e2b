# shellcheck shell=bash
# Installs what the tests need beyond the program's libraries. What apt does not have goes to a cache folder.
# Sourced after jobscripts/setup.sh.

tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/halox-tests
cuda_packages=(cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-nvrtc)
openmpi5_packages=(cuda-version=13.0 openmpi=5.0.10 ucx=1.20)

# conda_environment NAME PACKAGE...    Installs them from conda-forge in $tool_cache/NAME.
conda_environment() {
  local prefix=$tool_cache/$1 conda
  shift
  is_complete() { [[ -e $prefix/complete && $(<"$prefix/complete") == "$*" ]]; }
  is_complete "$@" && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { say "conda-forge's $* cannot be installed; put micromamba, mamba or conda on the PATH" && return 1; }
  mkdir -p "$tool_cache"
  (
    flock 9 # Tests that run side by side may want the same one.
    is_complete "$@" && exit
    say "installing $* from conda-forge"
    rm -rf "$prefix"
    # The packages with CUDA support ask for a driver, which here is the emulator's.
    CONDA_OVERRIDE_CUDA=13.0 "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "$@" </dev/null >/dev/null && echo "$*" >"$prefix/complete"
  ) 9>"$prefix.lock"
}

# install_mpi NAME    The versions are those that the manual's table of MPIs names.
install_mpi() {
  case $1 in
    openmpi5) conda_environment openmpi5 "${openmpi5_packages[@]}" ;;
    openmpi4) conda_environment openmpi4 openmpi=4.1.6 ;;
    mpich) conda_environment mpich mpich ;;
  esac
}

# Installs those of Debian's packages that are missing, where it can.
want_packages() {
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || { can_install && apt_install "${missing[@]}"; } || say "cannot install ${missing[*]}"
}

# The same for arguments that are COMMAND:PACKAGE, one by one, since a distribution may lack some.
want_tools() {
  local tool
  for tool in "$@"; do have "${tool%%:*}" || want_packages "${tool#*:}"; done
}

# The tests get an environment of their own, so that nothing is added to the user's Python.
install_python_packages() {
  local folder=$tool_cache/python packages=(numpy pyyaml h5py netCDF4 mpmath matplotlib vtk nanobind mpi4py)
  if [[ ! -e $folder/complete || $(<"$folder/complete") != "${packages[*]}" ]]; then
    say "installing ${packages[*]} in $folder"
    python3 -m venv "$folder" && "$folder/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}" || return
    echo "${packages[*]}" >"$folder/complete"
  fi
  export PATH=$folder/bin:$PATH
}

install_for_tests() {
  install_for_program && require_tools python3:python3 || return
  want_libraries gtest/gtest.h:libgtest-dev
  want_tools gfortran:gfortran clang++-19:clang-19
  want_packages libtrilinos-kokkos-dev locales python3-dev python3-venv
  install_python_packages || say "cannot install the tests' Python packages"
  if ! have nvcc && conda_environment cuda cuda-version=13.0 "${cuda_packages[@]}"; then
    export PATH=$PATH:$tool_cache/cuda/bin
  fi
  if ! have cuobjdump && conda_environment cuobjdump cuda-version=13.0 cuda-cuobjdump cuda-nvdisasm; then
    export PATH=$PATH:$tool_cache/cuobjdump/bin
  fi
}

install_for_long_tests() {
  # They are large, so they are for the full run alone.
  [[ -z ${HALOX_TEST_FULL:-} ]] || "$tool_cache/python/bin/pip" install --quiet --disable-pip-version-check torch jax ||
    say "cannot install PyTorch and JAX"
  want_tools chromium:chromium ip:iproute2 smpirun:libsimgrid-dev
  # Slurm's packages start daemons, so they are installed only for root, who alone can run the test.
  ((EUID != 0)) || want_tools slurmctld:slurmctld slurmd:slurmd sbatch:slurm-client
}
