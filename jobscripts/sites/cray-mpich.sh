# shellcheck shell=bash disable=SC2034
# An HPE Cray system. Written from such sites' documentation, and untried on one.
# Copy it, fill in your account and modules, and name the copy in HALOX_SITE.
#
# Build with the same modules, so that the CC wrapper links the GPU transport layer (libmpi_gtl_cuda), and with the
# shared CUDA runtime, which that layer expects to find loaded:
#   CXX=CC cmake --preset default -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared && cmake --build build

cpus_per_gpu=16
launcher=(srun --wait=20 --gpu-bind=none) # Hiding a node's other GPUs would break CUDA IPC.

load_modules() {
  module load PrgEnv-gnu cudatoolkit craype-accel-nvidia80 cray-hdf5-parallel
  export MPICH_GPU_SUPPORT_ENABLED=1 # MPI_Init aborts if this is set and the transport layer is not linked.
  # Where the site insists on one visible GPU a task:
  # export MPICH_GPU_IPC_ENABLED=0
}
