! Diffusion on an ocean grid that is periodic from west to east, has land, and is folded along its northern edge.
!
! Blocks that are all land are left out, and the others are dealt out to the ranks, so a rank may have several or none.
! North of the last row lies that same row, reversed, and a velocity changes its sign there. So each array is two fields
! of one exchange: blocks with holes, and an index list for the fold. The program checks itself on the whole grid.
program ocean
  use halox
  use mpi_f08
  implicit none
  integer, parameter :: nx = 48, ny = 24, edge = 8, levels = 3, steps = 50
  ! The indices are x, y, the level and the block.
  double precision, allocatable, target :: temperature(:, :, :, :), velocity(:, :, :, :)
  type(halox_array), allocatable, target :: temperature_blocks(:), velocity_blocks(:)
  type(halox_array) :: arrays(4)
  type(halox_exchange) :: exchange
  integer, allocatable :: starts(:, :)
  integer :: rank, ranks, blocks, step, b
  logical :: is_right

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call deal_out_blocks()
  allocate (temperature(0:edge + 1, 0:edge + 1, levels, blocks), velocity(0:edge + 1, 0:edge + 1, levels, blocks))
  do b = 1, blocks
    call set_first_values(temperature(:, :, :, b), starts(:, b), 1)
    call set_first_values(velocity(:, :, :, b), starts(:, b), 2)
  end do
  temperature_blocks = [halox_array :: (halox_view(temperature(:, :, :, b)), b=1, blocks)]
  velocity_blocks = [halox_array :: (halox_view(velocity(:, :, :, b)), b=1, blocks)]
  arrays = [halox_blocks(temperature_blocks), halox_blocks(velocity_blocks), flattened(temperature), flattened(velocity)]

  call halox_create(exchange, MPI_COMM_WORLD, [on_grid(arrays(1)), on_grid(arrays(2)), fold(arrays(3), 1), fold(arrays(4), -1)])
  do step = 1, steps
    call halox_run(exchange, arrays)
    do b = 1, blocks
      call diffuse(temperature(:, :, :, b), starts(:, b))
      call diffuse(velocity(:, :, :, b), starts(:, b))
    end do
  end do
  call halox_destroy(exchange)

  is_right = matches_whole_grid(temperature, 1, 1)
  is_right = matches_whole_grid(velocity, 2, -1) .and. is_right
  call MPI_Allreduce(MPI_IN_PLACE, is_right, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)
  if (rank == 0) print '(a, i0, 2a)', 'an ocean with land and a fold on ', ranks, ' ranks: ', merge('right', 'WRONG', is_right)
  call MPI_Finalize()
  if (.not. is_right) error stop

contains

  !> Also for ghosts. There is a continent in the middle, one at the fold, and land all along the south.
  elemental logical function is_sea(i, j)
    integer, intent(in) :: i, j
    integer :: x, y

    x = modulo(merge(nx + 1 - i, i, j > ny) - 1, nx) + 1
    y = min(j, ny)
    is_sea = y >= 1 .and. .not. (x >= 7 .and. x <= 27 .and. y >= 6 .and. y <= 16) .and. .not. (x >= 32 .and. x <= 41 .and. y >= 16)
  end function

  subroutine deal_out_blocks()
    integer :: i, j, x, y, wet_blocks

    allocate (starts(2, 0))
    wet_blocks = 0
    do j = 1, ny, edge
      do i = 1, nx, edge
        if (.not. any([((is_sea(x, y), x=i, i + edge - 1), y=j, j + edge - 1)])) cycle
        if (modulo(wet_blocks, ranks) == rank) starts = reshape([starts, i, j], [2, size(starts, 2) + 1])
        wet_blocks = wet_blocks + 1
      end do
    end do
    blocks = size(starts, 2)
  end subroutine

  type(halox_field) function on_grid(array)
    type(halox_array), intent(in) :: array

    on_grid = halox_field(array, shape=[nx, ny], halo=[1], components=3, starts=starts, periodic=[.true., .false.], &
                          corners=.false., holes=.true.)
  end function

  type(halox_array) function flattened(array)
    double precision, contiguous, target, intent(inout) :: array(:, :, :, :)
    double precision, pointer :: entries(:)

    entries(1:size(array)) => array
    flattened = halox_view(entries)
  end function

  !> The sea cells of the last row own ids, and the ghosts north of that row take those of their mirror images.
  type(halox_field) function fold(array, sign)
    type(halox_array), intent(in) :: array
    integer, intent(in) :: sign
    integer :: ids(0:edge + 1, 0:edge + 1, levels, blocks), i, x, k, n
    logical :: owned(0:edge + 1, 0:edge + 1, levels, blocks)

    ids = -1
    owned = .false.
    owned(:, edge, :, :) = .true.
    do concurrent(i=1:edge, k=1:levels, n=1:blocks, starts(2, n) + edge > ny)
      x = starts(1, n) + i - 1
      if (is_sea(x, ny)) ids(i, edge, k, n) = x + nx*k
      if (is_sea(x, ny + 1)) ids(i, edge + 1, k, n) = nx + 1 - x + nx*k
    end do
    fold = halox_indexed(array, pack(ids, .true.), pack(owned, .true.), signs=spread(sign, 1, size(ids)))
  end function

  subroutine set_first_values(u, start, kind)
    double precision, intent(out) :: u(0:, 0:, :)
    integer, intent(in) :: start(2), kind
    integer :: i, j, k

    u = 0
    do concurrent(i=1:size(u, 1) - 2, j=1:size(u, 2) - 2, k=1:levels)
      u(i, j, k) = modulo(7*(start(1) + i) + 13*(start(2) + j) + 5*k*kind, 17)
    end do
  end subroutine

  !> Nothing flows through a coast.
  subroutine diffuse(u, start)
    double precision, intent(inout) :: u(0:, 0:, :)
    integer, intent(in) :: start(2)
    integer, parameter :: east(4) = [-1, 1, 0, 0], north(4) = [0, 0, -1, 1]
    double precision :: old(0:size(u, 1) - 1, 0:size(u, 2) - 1, levels)
    integer :: i, j, side

    old = u
    do j = 1, size(u, 2) - 2
      do i = 1, size(u, 1) - 2
        do side = 1, 4
          if (.not. all(is_sea(start(1) + i - 1 + [0, east(side)], start(2) + j - 1 + [0, north(side)]))) cycle
          u(i, j, :) = u(i, j, :) + 0.125d0*(old(i + east(side), j + north(side), :) - old(i, j, :))
        end do
      end do
    end do
  end subroutine

  logical function matches_whole_grid(u, kind, sign)
    double precision, intent(in) :: u(0:, 0:, :, :)
    integer, intent(in) :: kind, sign
    double precision :: whole(0:nx + 1, 0:ny + 1, levels)
    integer :: n

    call set_first_values(whole, [1, 1], kind)
    do n = 1, steps
      whole([0, nx + 1], :, :) = whole([nx, 1], :, :)
      whole(1:nx, ny + 1, :) = sign*whole(nx:1:-1, ny, :)
      call diffuse(whole, [1, 1])
    end do
    matches_whole_grid = .true.
    do n = 1, blocks
      associate (i => starts(1, n), j => starts(2, n))
        if (any(abs(u(1:edge, 1:edge, :, n) - whole(i:i + edge - 1, j:j + edge - 1, :)) > 0)) matches_whole_grid = .false.
      end associate
    end do
  end function

end program
