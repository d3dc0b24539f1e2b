!> Describes where an array lies in its grid or its index list. Programs use the module halox.
module halox_fields
  use halox_c
  implicit none
  private
  public :: halox_field, halox_indexed, to_c

  type :: halox_field
    private
    type(c_field) :: c
    character(65, c_char) :: name = c_null_char
    character(160) :: fault = ''
    integer(c_int64_t), allocatable :: starts(:, :), ids(:)
    integer(c_int), allocatable :: reads(:, :), owned(:), signs(:)
  end type

  interface halox_field
    module procedure on_a_grid
  end interface

  !> An array of entries with global numbers. An entry that is not owned gets the value of the owned one with its id.
  interface halox_indexed
    module procedure with_long_ids, with_short_ids
  end interface

contains

  !> An array's place in its global grid. A block is its array less the ghosts, and may be empty.
  !> The widths and `periodic` have one value, or one for each axis of the grid.
  function on_a_grid(array, shape, halo, halo_high, start, periodic, corners, from_cart, name, ghosts, ghosts_high, &
                     components, reads, starts, holes) result(field)
    type(halox_array), intent(in) :: array  !< A view, or halox_blocks().
    integer, intent(in) :: shape(:)  !< Of the global grid.
    integer, intent(in) :: halo(:)
    integer, intent(in), optional :: halo_high(:)  !< Where it differs from the low side.
    integer, intent(in), optional :: start(:)  !< Of the block. By default, the array's own indices are the global ones.
    logical, intent(in), optional :: periodic(:)  !< By default false.
    logical, intent(in), optional :: corners  !< By default true.
    logical, intent(in), optional :: from_cart  !< Takes the defaults of start and periodic from the communicator.
    character(*), intent(in), optional :: name  !< For error messages.
    integer, intent(in), optional :: ghosts(:), ghosts_high(:)  !< Those of the array, where they are more than the halo.
    integer, intent(in), optional :: components  !< The dimension that counts them.
    integer, intent(in), optional :: reads(:, :, :)  !< reads(:, k, n) is an offset at which component n is read.
    integer, intent(in), optional :: starts(:, :)  !< starts(:, n) is the start of block n.
    logical, intent(in), optional :: holes
    type(halox_field) :: field
    integer :: axes, n, k

    field%c%array = array
    if (present(components)) field%c%component_axis = components
    axes = array%axes - merge(1, 0, present(components))
    if (array%axes == axes_of_blocks) axes = size(shape)
    field%c%shape = per_axis(shape, .false.)
    field%c%halo_low = per_axis(halo, .true.)
    field%c%halo_high = field%c%halo_low
    if (present(halo_high)) field%c%halo_high = per_axis(halo_high, .true.)
    field%c%ghosts_low = field%c%halo_low
    field%c%ghosts_high = field%c%halo_high
    if (present(ghosts)) field%c%ghosts_low = per_axis(ghosts, .true.)
    if (present(ghosts)) field%c%ghosts_high = field%c%ghosts_low
    if (present(ghosts_high)) field%c%ghosts_high = per_axis(ghosts_high, .true.)
    if (any(field%c%halo_low > field%c%ghosts_low .or. field%c%halo_high > field%c%ghosts_high)) &
      field%fault = 'has a halo that is wider than its ghosts; give it more, or a thinner halo'

    field%c%start = array%lower_bounds(:3)
    if (present(components)) then
      n = merge(components, array%axes + 1 + components, components > 0)
      if (n >= 1 .and. n <= 3) field%c%start(n:) = array%lower_bounds(n + 1:)
      if (components == 0) field%fault = 'has its components in dimension 0; dimensions count from 1'
    end if
    field%c%start = field%c%start + field%c%ghosts_low
    if (present(from_cart)) then
      if (from_cart) field%c%start = halox_from_cart
      if (from_cart) field%c%periodic = halox_from_cart
    end if
    if (present(start)) field%c%start = per_axis(start, .false.)
    if (present(start) .and. array%axes == axes_of_blocks) field%fault = 'has blocks; give it starts, and not start'
    if (present(starts)) then
      field%starts = reshape([integer(c_int64_t) :: (per_axis(starts(:, n), .false.), n=1, size(starts, 2))], &
                             [3, size(starts, 2)])
      if (array%axes /= axes_of_blocks .or. size(starts, 2) /= array%extents(1)) &
        field%fault = 'needs halox_blocks() for its starts, and a column of those for each block'
    end if
    if (present(reads)) field%reads = reshape([((n, int(per_axis(reads(:, k, n), .false.)), k=1, size(reads, 2)), &
                                                n=1, size(reads, 3))], [4, size(reads, 2)*size(reads, 3)])
    if (present(periodic)) field%c%periodic = int(per_axis(merge(1, 0, periodic), .true.), c_int)
    if (present(corners)) field%c%faces_only = merge(0, 1, corners)
    if (present(holes)) field%c%holes = merge(1, 0, holes)
    if (present(name)) field%name = trim(name(:min(len(name), 64)))//c_null_char

  contains

    function per_axis(values, one_will_do)
      integer, intent(in) :: values(:)
      logical, intent(in) :: one_will_do
      integer(c_int64_t) :: per_axis(3)

      per_axis = 0
      if (size(values) == 1 .and. one_will_do) then
        per_axis = values(1)
      else if (size(values) == axes .and. axes <= 3) then
        per_axis(:axes) = values
      else
        write (field%fault, '(a, i0, 2a)') 'has rank ', axes, ' without components; give its shape, start and reads one ', &
          'value for each axis of up to three, and its halo and periodic that or one'
      end if
    end function
  end function

  function with_long_ids(array, ids, owned, signs, entries, name) result(field)
    type(halox_array), intent(in) :: array
    integer(c_int64_t), intent(in) :: ids(:)  !< Any numbers that are not negative; or -1 to leave an entry alone.
    logical, intent(in) :: owned(:)
    integer, intent(in), optional :: signs(:)  !< An entry that is not owned gets its owner's value times its 1 or -1.
    integer, intent(in), optional :: entries  !< The dimension that counts them, 1 by default. The others are components.
    character(*), intent(in), optional :: name
    type(halox_field) :: field
    integer(c_int64_t) :: count

    field%c%array = array
    field%c%entry_axis = 1
    if (present(entries)) field%c%entry_axis = merge(entries, array%axes + 1 + entries, entries > 0)
    if (present(name)) field%name = trim(name(:min(len(name), 64)))//c_null_char
    allocate (field%ids, source=ids)
    allocate (field%owned, source=merge(1_c_int, 0_c_int, owned))
    if (present(signs)) allocate (field%signs, source=int(signs, c_int))
    count = -1
    if (field%c%entry_axis >= 1 .and. field%c%entry_axis <= array%axes) count = array%extents(field%c%entry_axis)
    if (present(signs)) count = merge(count, -1_c_int64_t, size(signs) == size(ids))
    if (size(ids) /= count .or. size(owned) /= count) &
      field%fault = 'needs one value of ids, owned and any signs for each entry; check those, and the dimension of its entries'
  end function

  function with_short_ids(array, ids, owned, signs, entries, name) result(field)
    type(halox_array), intent(in) :: array
    integer(c_int32_t), intent(in) :: ids(:)
    logical, intent(in) :: owned(:)
    integer, intent(in), optional :: signs(:), entries
    character(*), intent(in), optional :: name
    type(halox_field) :: field

    field = with_long_ids(array, int(ids, c_int64_t), owned, signs, entries, name)
  end function

  !> The result points into `field`. If that has a fault, `fault` gets its text.
  subroutine to_c(field, number, c, fault)
    type(halox_field), target, intent(in) :: field
    integer, intent(in) :: number
    type(c_field), intent(out) :: c
    character(*), intent(inout) :: fault

    c = field%c
    c%name = c_loc(field%name(1:1))
    if (allocated(field%reads)) c%read_count = size(field%reads, 2)
    if (c%read_count > 0) c%reads = c_loc(field%reads)
    if (allocated(field%starts) .and. c%array%extents(1) > 0) c%starts = c_loc(field%starts)
    if (allocated(field%ids)) then
      if (size(field%ids) > 0) c%ids = c_loc(field%ids)
      if (size(field%owned) > 0) c%owned = c_loc(field%owned)
      if (size(field%ids) > 0 .and. allocated(field%signs)) c%signs = c_loc(field%signs)
    end if
    if (field%fault /= '') write (fault, '(a, i0, 2a)') 'field ', number, ' ', trim(field%fault)
  end subroutine

end module
