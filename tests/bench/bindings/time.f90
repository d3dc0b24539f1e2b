! As time.cpp.
program time
  use halox
  use mpi
  implicit none
  double precision, target, save :: u(0:17, 0:17, 0:17) = 0
  double precision :: times(51), begin
  type(halox_exchange) :: exchange
  integer :: rank, batch, n, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call halox_create(exchange, MPI_COMM_WORLD, [halox_field(halox_view(u), shape=[16, 16, 32], halo=[1], &
                                                           start=[1, 1, 16*rank + 1], periodic=[.true.], corners=.false.)])
  do batch = 1, size(times)
    begin = MPI_Wtime()
    do n = 1, 1000
      call halox_run(exchange, [halox_view(u)])
    end do
    times(batch) = (MPI_Wtime() - begin)*1e3
  end do
  if (rank == 0) print '(f0.4)', times
  call halox_destroy(exchange)
  call MPI_Finalize(error)
end program
