! Through the Fortran module, with each cell holding its global index: random staggerings, widths, subsets and empty
! blocks, for arrays of rank 1 to 3, by the methods that follow the first argument: "host", "device" or "stop".
program property
  use, intrinsic :: iso_c_binding
  use halox
  use mpi_f08
  implicit none

  interface
    type(c_ptr) function device_allocate(bytes) bind(C)
      import
      integer(c_size_t), value :: bytes
    end function

    subroutine device_free(memory) bind(C)
      import
      type(c_ptr), value :: memory
    end subroutine

    subroutine device_copy(to, from, bytes) bind(C)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end subroutine
  end interface

  type :: numbered_array
    real(c_double), allocatable :: values(:, :, :)
    integer, allocatable :: origin(:, :, :)  ! The global index of each element's cell, or 0 if no exchange touches it.
    logical, allocatable :: is_own(:, :, :)
    type(halox_array) :: view
  end type

  integer, parameter :: fields = 3, seeds = 4
  type(numbered_array), target :: arrays(fields)
  character(20) :: mode, method
  integer :: rank, ranks, argument, seed, passed, gpu
  integer(c_int64_t) :: state = 1

  call get_command_argument(1, mode)
  if (mode == 'device') call halox_prepare(gpu=gpu)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (mode == 'device') call expect(gpu == rank, 'a GPU for each rank')
  do argument = 2, command_argument_count()
    call get_command_argument(argument, method)
    passed = 0
    do seed = 1, seeds
      call check_random_fields()
    end do
    if (rank == 0 .and. passed == seeds) print '(2a)', trim(method), ' passed'
  end do
  call check_sections_and_misuse()
  call MPI_Finalize()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (holds) return
    print '(4a)', 'failed: ', what, '; the last error is: ', halox_last_error()
    error stop 2
  end subroutine

  integer function between(least, most)
    integer, intent(in) :: least, most

    state = modulo(state*48271, 2147483647_c_int64_t)
    between = least + int(modulo(state/16, int(most - least + 1, c_int64_t)))
  end function

  subroutine draw(array, field, cart, axes, cells, periodic, from_cart)
    type(numbered_array), target, intent(out) :: array
    type(halox_field), intent(out) :: field
    type(MPI_Comm), intent(in) :: cart
    integer, intent(in) :: axes, cells(3)
    logical, intent(in) :: periodic(3), from_cart
    integer :: lo(3), hi(3), low(3), high(3), grid(3), at(3), axis, i, j, k
    real(c_double), pointer :: line(:), plane(:, :)
    logical :: corners

    lo = 1; hi = 1; low = 0; high = 0; grid = cells
    call halox_cart_block(cart, cells(:axes), lo(:axes), hi(:axes))
    do axis = 1, axes
      grid(axis) = cells(axis) + between(0, 1)
      if (hi(axis) == cells(axis) .and. lo(axis) <= hi(axis)) hi(axis) = grid(axis)
      low(axis) = between(0, 3)
      high(axis) = between(0, 3)
    end do
    corners = between(0, 1) == 1
    allocate (array%values(lo(1) - low(1):hi(1) + high(1), lo(2) - low(2):hi(2) + high(2), lo(3) - low(3):hi(3) + high(3)))
    allocate (array%origin(lo(1) - low(1):hi(1) + high(1), lo(2) - low(2):hi(2) + high(2), lo(3) - low(3):hi(3) + high(3)))
    array%origin = 0
    array%is_own = array%origin > 0
    do k = lo(3) - low(3), hi(3) + high(3)
      do j = lo(2) - low(2), hi(2) + high(2)
        do i = lo(1) - low(1), hi(1) + high(1)
          at = [i, j, k]
          if (any(lo > hi) .or. (.not. corners .and. count(at < lo .or. at > hi) > 1)) cycle
          array%is_own(i - lo(1) + low(1) + 1, j - lo(2) + low(2) + 1, k - lo(3) + low(3) + 1) = all(at >= lo .and. at <= hi)
          where (periodic) at = 1 + modulo(at - 1, grid)
          if (all(at >= 1 .and. at <= grid)) array%origin(i, j, k) = at(1) + 8*(at(2) - 1) + 64*(at(3) - 1)
        end do
      end do
    end do

    if (axes == 1) line(lo(1) - low(1):) => array%values(:, 1, 1)
    if (axes == 2) plane(lo(1) - low(1):, lo(2) - low(2):) => array%values(:, :, 1)
    if (axes == 1) array%view = halox_view(line)
    if (axes == 2) array%view = halox_view(plane)
    if (axes == 3) array%view = halox_view(array%values)
    if (mode == 'device') array%view = halox_device_view(device_allocate(8*size(array%values, kind=c_size_t)), &
                                                         halox_float64, lo(:axes) - low(:axes), hi(:axes) + high(:axes))
    if (from_cart) then
      field = halox_field(array%view, grid(:axes), low(:axes), high(:axes), corners=corners, from_cart=.true.)
    else
      field = halox_field(array%view, grid(:axes), low(:axes), high(:axes), corners=corners, periodic=periodic(:axes))
    end if
  end subroutine

  subroutine copy_all(to_device)
    logical, intent(in) :: to_device
    integer(c_size_t) :: bytes
    integer :: f

    do f = 1, fields
      bytes = 8*size(arrays(f)%values, kind=c_size_t)
      if (mode /= 'device' .or. bytes == 0) cycle
      if (to_device) call device_copy(arrays(f)%view%data, c_loc(arrays(f)%values), bytes)
      if (.not. to_device) call device_copy(c_loc(arrays(f)%values), arrays(f)%view%data, bytes)
    end do
  end subroutine

  subroutine check_both_ways(exchange, chosen)
    type(halox_exchange), intent(in) :: exchange
    logical, intent(in) :: chosen(fields)
    integer :: sums(0:512, fields), f, n
    integer, allocatable :: origins(:), deposits(:)

    do f = 1, fields
      arrays(f)%values(:, :, :) = merge(arrays(f)%origin, 0, arrays(f)%is_own)
    end do
    call copy_all(.true.)
    call halox_start(exchange, merge(arrays%view, halox_absent, chosen))
    call halox_progress(exchange)
    call halox_wait(exchange)
    call halox_finish(exchange)
    call copy_all(.false.)
    sums = 0
    do f = 1, fields
      call expect(all(nint(arrays(f)%values) == merge(arrays(f)%origin, 0, chosen(f) .or. arrays(f)%is_own)), 'ghosts')
      origins = pack(arrays(f)%origin, .true.)
      arrays(f)%values(:, :, :) = reshape([(n + 7*rank, n=1, size(origins))], shape(arrays(f)%values))
      do n = 1, size(origins)
        sums(origins(n), f) = sums(origins(n), f) + n + 7*rank
      end do
    end do
    call MPI_Allreduce(MPI_IN_PLACE, sums, size(sums), MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call copy_all(.true.)
    call halox_accumulate(exchange, merge(arrays%view, halox_absent, chosen))
    call copy_all(.false.)
    do f = 1, fields
      origins = pack(arrays(f)%origin, .true.)
      deposits = [(n + 7*rank, n=1, size(origins))]
      where (chosen(f) .and. pack(arrays(f)%is_own, .true.)) deposits = sums(origins, f)
      call expect(all(nint(pack(arrays(f)%values, .true.)) == deposits), 'sums')
    end do
  end subroutine

  subroutine check_random_fields()
    type(halox_field) :: described(fields)
    type(halox_exchange) :: exchange
    type(MPI_Comm) :: cart
    integer :: axes, cells(3), parts(3), axis, f, stat, some
    logical :: periodic(3)

    axes = between(1, 3)
    cells = 1; parts = 0; periodic = .false.
    do axis = 1, axes
      cells(axis) = between(1, 7)
      periodic(axis) = between(0, 1) == 1
    end do
    call MPI_Dims_create(ranks, axes, parts(:axes))
    call MPI_Cart_create(MPI_COMM_WORLD, axes, parts(:axes), periodic(:axes), .false., cart)
    do f = 1, fields
      call draw(arrays(f), described(f), cart, axes, cells, periodic, f == 2)
    end do
    call halox_create(exchange, cart, described, method=method, timeout=60, stat=stat)
    call expect(stat == halox_ok .or. stat == halox_unavailable_error, 'an exchange')
    some = between(1, 6)
    if (stat == halox_ok) then
      call check_both_ways(exchange, [.true., .true., .true.])
      call check_both_ways(exchange, btest(some, [0, 1, 2]))
      passed = passed + 1
    end if
    call halox_destroy(exchange)
    do f = 1, fields
      if (mode == 'device') call device_free(arrays(f)%view%data)
    end do
    call MPI_Comm_free(cart)
  end subroutine

  subroutine expect_refusal(array, grid, phrase)
    type(halox_array), intent(in) :: array
    integer, intent(in) :: grid(:)
    character(*), intent(in) :: phrase
    type(halox_exchange) :: exchange
    integer :: stat

    if (mode == 'stop') call halox_create(exchange, MPI_COMM_SELF, [halox_field(array, grid, [1], name='u')])
    call halox_create(exchange, MPI_COMM_SELF, [halox_field(array, grid, [1], name='u')], stat=stat)
    call expect(stat == halox_usage_error, phrase)
    call expect(index(halox_last_error(), phrase) > 0, phrase)
  end subroutine

  subroutine check_sections_and_misuse()
    type :: pair
      real :: a, b
    end type
    type(pair), target :: pairs(0:5)
    real, target :: u(0:5, 0:7), store(9, 8, 2)
    integer(c_int64_t), target :: counts(-3:0)
    complex(c_double_complex), target :: waves(4)
    real, allocatable, target :: missing(:)
    type(halox_exchange) :: exchange
    type(halox_box) :: box
    type(halox_box), allocatable :: rim(:)
    type(halox_path) :: path

    call expect_refusal(halox_view(u(0:5:2, :)), [1, 6], 'field 1 (u) cannot be used in place')
    call expect_refusal(halox_view(u(1, :)), [6], 'cannot be used in place')
    call expect_refusal(halox_view(u(:, 7:0:-1)), [4, 6], 'cannot be used in place')
    call expect_refusal(halox_view(pairs%b), [4], 'cannot be used in place')
    call expect_refusal(halox_view(missing), [4], 'may not be allocated')
    call expect_refusal(halox_view(u), [4], 'field 1 has rank 2')
    call expect_refusal(halox_view(u), [3, 6], 'is (3, 6), and this rank''s array of (6, 8), less its ghosts, is a block of (4, 6) &
                        &from (1, 1)')

    ! A section whose rows are contiguous is used in place. This communicator is an integer, as from the module mpi.
    store = rank
    counts = rank
    waves = cmplx(1, rank, c_double)
    call halox_create(exchange, MPI_COMM_WORLD%MPI_VAL, [ &
                      halox_field(halox_view(store(2:7, 1:8:2, 2)), [4, 2*ranks], [1], start=[1, 2*rank + 1]), &
                      halox_field(halox_view(counts), [2*ranks], [1], start=[2*rank + 1], periodic=[.true.]), &
                      halox_field(halox_view(waves), [2*ranks], [1], start=[2*rank + 1], periodic=[.true.])])
    call halox_run(exchange, [halox_view(counts), halox_view(store(2:7, 1:8:2, 2))])
    call expect(all(nint(store(3:6, 1, 2)) == max(rank - 1, 0)) .and. count(nint(store) /= rank) <= 8, 'a section')
    call expect(counts(0) == modulo(rank + 1, ranks), 'integers')
    call halox_start(exchange, [halox_view(counts)])
    counts(0) = -1
    call halox_wait(exchange)
    call expect(counts(0) == modulo(rank + 1, ranks), 'a ghost that has changed during the wait')
    call halox_accumulate(exchange, [halox_view(waves)])
    call expect(nint(real(waves(3))) == 2 .and. nint(aimag(waves(3))) == rank + modulo(rank + 1, ranks), 'complex sums')
    call halox_interior(exchange, 2, box)
    call halox_rim(exchange, 2, rim)
    call expect(box%hi(1) < box%lo(1) .and. size(rim) == 1 .and. rim(1)%lo(1) == -2 .and. rim(1)%hi(1) == -1, 'the rim')
    call halox_get_path(exchange, path)
    call expect(path%method == 'shared' .and. path%messages == 2, 'the path')
    call halox_destroy(exchange)
  end subroutine

end program
