#!/usr/bin/env bash
# Packs conda-forge's CUDA-aware Open MPI 5 and halox's small libraries, for a GPU machine with no network.
#   tests/pack_mpi.sh OUT.tar.gz
# There: tar xf OUT.tar.gz && source deps/env.sh && tests/gpu.sh --quick
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"
# shellcheck source=tests/support/tools.sh
source "$tests/support/tools.sh"

if [[ $# != 1 || $1 == -* ]]; then sed -n '2,4s/^# //p' "$0" >&2 && exit 2; fi
archive=$(realpath -m "$1")
conda_environment pack "${openmpi5_packages[@]}" yaml-cpp cli11 fmt nlohmann_json gtest
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/deps
mkdir "$out"

cd "$tool_cache/pack"
shopt -s nullglob
roots=(bin/{mpirun,mpiexec,prte,prted,prterun,ompi_info,ucx_info,opal_wrapper,mpicc,mpicxx}
  lib/lib{mpi,yaml-cpp,fmt,gtest*,gmock*}.so* lib/{openmpi,pmix}/*.so lib/ucx/lib{uct_cuda,ucm_cuda,uct_cma}.so*)
cp -a --parents "${roots[@]}" etc/{openmpi,prte,pmix}* share/{openmpi,prte,pmix} lib/libfmt*.a \
  include/{mpi*.h,openmpi,yaml-cpp,CLI,fmt,nlohmann,gtest} {lib,share}/cmake/{yaml-cpp,CLI11,fmt,nlohmann_json,GTest}* "$out"
# ldd fails on the modules that need the driver, and still lists the rest.
{ ldd "${roots[@]}" 2>/dev/null || true; } | awk -v env="$PWD" 'index($3, env) == 1 {print $3}' | sort -u |
  while read -r library; do
    [[ -e $out/lib/${library##*/} ]] || cp -L "$library" "$out/lib/"
  done
strip --strip-debug "$out"/lib/lib{stdc++,gcc_s,ucp,uct,ucs}.so.?
cat >"$out/env.sh" <<'END'
deps=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export OPAL_PREFIX=$deps PRTE_PREFIX=$deps PMIX_PREFIX=$deps CMAKE_PREFIX_PATH=$deps PATH=$deps/bin:$PATH
export OMPI_CC=gcc OMPI_CXX=g++ OMPI_MCA_opal_cuda_support=1
END
tar -C "$work" -czf "$archive" deps
