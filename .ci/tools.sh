# shellcheck shell=bash
# Installs what CI needs beyond tests/run.sh. What apt does not have goes to a cache folder.

tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/halox-ci

# conda_environment NAME PACKAGE...
conda_environment() {
  local prefix=$tool_cache/$1
  shift
  [[ -e $prefix/complete && $(<"$prefix/complete") == "$*" ]] && return
  have micromamba || { say "CI needs micromamba on the PATH, for conda-forge's $*" && return 1; }
  say "installing $* from conda-forge"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/complete"
}

# cuRAND's headers are for Clang, which includes one in every CUDA source.
install_cuda12() {
  conda_environment cuda12 cuda-version=12.6 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl \
    cuda-nvrtc libcurand-dev
}

install_tools() {
  require_tools git:git jq:jq ninja:ninja-build shellcheck:shellcheck clang-format-22:clang-format-22 \
    clang-tidy-22:clang-tidy-22 slurmctld:slurmctld slurmd:slurmd sbatch:slurm-client ip:iproute2 \
    ccache:ccache clang++-19:clang-19 chromium:chromium gfortran:gfortran pkg-config:pkg-config
  install_for_tests
  local package missing=()
  for package in libclang-rt-19-dev libhypre-dev libomp-19-dev locales python3-dev python3-venv; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"

  [[ -x $tool_cache/python/bin/pip ]] || python3 -m venv "$tool_cache/python"
  "$tool_cache/python/bin/pip" install --quiet --disable-pip-version-check ruff==0.8.4 mypy==1.14.1 h5py matplotlib vtk \
    pyyaml types-PyYAML nanobind mpi4py mpmath
  export PATH=$tool_cache/python/bin:$PATH

  if ! have nvcc; then
    conda_environment cuda cuda-version=13.0 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl \
      cuda-nvrtc
    export PATH=$PATH:$tool_cache/cuda/bin
  fi
}
