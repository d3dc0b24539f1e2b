#!/usr/bin/env bash
# Runs a program for the emulator under a real CUDA-aware MPI from conda-forge, which it installs if it must.
#   tests/on_mpi.sh NAME RANKS PROGRAM [ARGUMENT...]
# NAME is openmpi5-ob1, openmpi5-ucx or openmpi4. Options of mpiexec may stand before PROGRAM, and the OMPI_MCA_ and UCX_
# variables that you have set are kept. HALOX_EMULATED_DRIVER=off leaves the MPI without a driver.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"
# shellcheck source=tests/support/tools.sh
source "$tests/support/tools.sh"

usage() { sed -n '2,5s/^# //p' "$0"; }
refuse() { say "$*" && exit 2; }
default() { [[ -v $1 ]] || export "$1=$2"; }

if [[ ${1:-} == --help || ${1:-} == -h ]]; then usage && exit; fi
if (($# < 3)); then usage >&2 && exit 2; fi
name=$1 ranks=$2
shift 2
[[ $ranks =~ ^[1-9][0-9]*$ ]] || refuse "RANKS must be a whole number from 1 up, not '$ranks'"
case $name in
  openmpi5-ob1) default OMPI_MCA_pml ob1 ;;
  openmpi5-ucx)
    default OMPI_MCA_pml ucx
    default OMPI_MCA_osc ucx
    # Without these, Open MPI takes UCX only where it finds an InfiniBand card.
    default OMPI_MCA_pml_ucx_tls any
    default OMPI_MCA_pml_ucx_devices any
    ;;
  openmpi4) default OMPI_MCA_pml ob1 ;;
  *) refuse "there is no MPI called '$name'; use openmpi5-ob1, openmpi5-ucx or openmpi4" ;;
esac

# A program brings the driver of its own build. Behind a wrapper, it is that of $HALOX_BUILD or of build/.
driver=$halox_build/driver
if [[ -x $1 && -d $(dirname "$1")/driver ]]; then driver=$(realpath "$(dirname "$1")/driver"); fi
[[ -e $driver/libcuda.so.1 ]] || refuse "$driver has no libcuda.so.1; build the emulator with tests/run.sh, which needs nvcc"
# Open MPI 4 and 5 have one binary interface, so a program that was built with either runs under both.
if [[ -f $1 ]] && needed=$(objdump -p "$1" 2>/dev/null | grep 'NEEDED'); then
  [[ $needed != *libmpi* || $needed == *libmpi.so.40* ]] ||
    refuse "$1 was built with another MPI; build it with Open MPI, by -DMPI_CXX_COMPILER"
  [[ $needed != *libmpi* || $needed == *libhalox* ]] || objdump -T "$1" | grep ' cudaMalloc$' >/dev/null ||
    refuse "$1 is not a program for the emulator; give one such as build/halox-emulated"
fi

install_mpi "${name%-*}"
prefix=$tool_cache/${name%-*}
folders=$prefix/lib
[[ ${HALOX_EMULATED_DRIVER:-on} == off ]] || folders=$driver:$folders
export LD_LIBRARY_PATH=$folders${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PATH=$prefix/bin:$PATH HALOX_MPIEXEC=$prefix/bin/mpiexec HALOX_EMULATED_MPI=real
default OMPI_MCA_opal_cuda_support 1 # conda-forge's builds come with it off.
exec "$tests/support/launch.sh" -n "$ranks" "$@"
