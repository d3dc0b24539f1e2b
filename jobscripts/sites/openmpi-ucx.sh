# shellcheck shell=bash disable=SC2034
# A cluster with Open MPI over UCX. Written from the documentation of Open MPI and UCX, and untried on such a cluster.
# Copy it, fill in your account and modules, and name the copy in HALOX_SITE.

gpu_partition=gpu
launcher=(srun --mpi=pmix --wait=20 --gpu-bind=none) # Hiding a node's other GPUs would break CUDA IPC.

load_modules() {
  module load cuda openmpi hdf5
  export OMPI_MCA_pml=ucx
  # Leave UCX_TLS unset, or keep cuda_copy and cuda_ipc in it. If sends crash all the same, UCX's cache may be
  # taking device memory for host memory:
  # export UCX_MEMTYPE_CACHE=n
}
