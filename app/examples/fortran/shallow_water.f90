! Linear shallow water with rotation, on an Arakawa C grid: the height h in the cells, u on their west faces and v on
! their south faces. The channel is periodic in y, has a wall in the west, and is open in the east. So u has nx + 1 faces.
program shallow_water
  use, intrinsic :: iso_fortran_env, only: real64
  use halox
  use mpi_f08
  implicit none

  integer, parameter :: nx = 48, ny = 32, steps = 200
  real(real64), parameter :: dt = 0.4_real64, coriolis = 0.1_real64  ! A cell's width and the waves' speed are 1.
  real(real64), allocatable :: mine(:, :), whole(:, :)
  integer :: rank, ranks
  logical :: is_right

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call simulate(MPI_COMM_WORLD, mine)
  call simulate(MPI_COMM_SELF, whole)
  is_right = all(abs(mine - whole(lbound(mine, 1):ubound(mine, 1), lbound(mine, 2):ubound(mine, 2))) < 1e-12_real64)
  call MPI_Allreduce(MPI_IN_PLACE, is_right, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f8.6, a, i0, 2a)', 'highest wave ', maxval(whole), '; ', ranks, ' ranks against one: ', &
    merge('right', 'WRONG', is_right)
  call MPI_Finalize()
  if (.not. is_right) error stop 1

contains

  subroutine simulate(comm, height)
    type(MPI_Comm), intent(in) :: comm
    real(real64), allocatable, intent(out) :: height(:, :)
    real(real64), allocatable, target :: h(:, :), u(:, :), v(:, :)
    type(halox_exchange) :: exchange
    type(MPI_Comm) :: cart
    integer :: count, parts(2), lo(2), hi(2), last_face, i, j, step

    call MPI_Comm_size(comm, count)
    parts = 0
    call MPI_Dims_create(count, 2, parts)
    call MPI_Cart_create(comm, 2, parts, [.false., .true.], .false., cart)
    call halox_cart_block(cart, [nx, ny], lo, hi)
    last_face = merge(nx + 1, hi(1), hi(1) == nx .and. lo(1) <= nx)

    ! The arrays have global indices, so their bounds tell halox where the block lies.
    allocate (h(lo(1) - 1:hi(1) + 1, lo(2) - 1:hi(2) + 1), source=0.0_real64)
    allocate (u(lo(1) - 1:last_face + 1, lo(2) - 1:hi(2) + 1), source=0.0_real64)
    allocate (v, source=h)
    call halox_create(exchange, cart, [ &
                      halox_field(halox_view(h), shape=[nx, ny], halo=[1], periodic=[.false., .true.], name='h'), &
                      halox_field(halox_view(u), shape=[nx + 1, ny], halo=[1], periodic=[.false., .true.], name='u'), &
                      halox_field(halox_view(v), shape=[nx, ny], halo=[1], periodic=[.false., .true.], name='v')])

    do concurrent(j=lo(2):hi(2), i=lo(1):hi(1))
      h(i, j) = exp(-((i - 30)**2 + (j - 12)**2)/20.0_real64)
    end do
    do step = 1, steps
      call halox_run(exchange, [halox_view(h), halox_absent, halox_absent])
      do concurrent(j=lo(2):hi(2), i=max(lo(1), 2):hi(1))
        u(i, j) = u(i, j) + dt*(coriolis*sum(v(i - 1:i, j:j + 1))/4 - (h(i, j) - h(i - 1, j)))
      end do
      if (last_face > hi(1)) u(last_face, lo(2):hi(2)) = h(nx, lo(2):hi(2))/2

      call halox_run(exchange, [halox_absent, halox_view(u), halox_absent])
      do concurrent(j=lo(2):hi(2), i=lo(1):hi(1))
        v(i, j) = v(i, j) - dt*(coriolis*sum(u(i:i + 1, j - 1:j))/4 + (h(i, j) - h(i, j - 1)))
      end do

      call halox_run(exchange, [halox_absent, halox_absent, halox_view(v)])
      do concurrent(j=lo(2):hi(2), i=lo(1):hi(1))
        h(i, j) = h(i, j) - dt*(u(i + 1, j) - u(i, j) + v(i, j + 1) - v(i, j))
      end do
    end do

    allocate (height(lo(1):hi(1), lo(2):hi(2)), source=h(lo(1):hi(1), lo(2):hi(2)))
    call halox_destroy(exchange)
    call MPI_Comm_free(cart)
  end subroutine

end program
