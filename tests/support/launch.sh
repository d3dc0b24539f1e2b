#!/usr/bin/env bash
# mpiexec for the tests: more ranks than cores, as any user, and on loopback alone.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
interface=${HALOX_TEST_INTERFACE:-lo} # Another only between hosts that a test has made.
export OMPI_MCA_btl_tcp_if_include=$interface OMPI_MCA_oob_tcp_if_include=$interface
export UCX_NET_DEVICES=${UCX_NET_DEVICES:-$interface}
export OMPI_MCA_mtl=${OMPI_MCA_mtl:-^psm,psm2,ofi} # Looking for these networks takes a fifth of a second.
export OMPI_MCA_odls_base_sigkill_timeout=${OMPI_MCA_odls_base_sigkill_timeout:-0}
export MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1
export OMP_WAIT_POLICY=passive
exec "${HALOX_MPIEXEC:-mpiexec}" "$@"
