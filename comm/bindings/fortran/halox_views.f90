!> Describes device arrays and lists of blocks to halox, and holds what the host views of all element types share.
module halox_views
  use halox_c
  implicit none

contains

  !> Describes the contiguous device array with these bounds at `address`. `type` is halox_float64 or its like.
  function halox_device_view(address, type, lower, upper) result(view)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: type, lower(:), upper(size(lower))
    type(halox_array) :: view
    integer :: axis

    view = halox_array(data=address, type=type, memory=halox_device, axes=size(lower))
    view%strides = 8
    if (type == halox_float32 .or. type == halox_int32) view%strides = 4
    if (type == halox_complex128) view%strides = 16
    do axis = 1, min(size(lower), size(view%extents))
      view%lower_bounds(axis) = lower(axis)
      view%extents(axis) = max(upper(axis) - lower(axis) + 1, 0)
      view%strides(axis + 1:) = view%strides(axis)*view%extents(axis)
    end do
  end function

  !> Stands for the views of this rank's blocks of one field. There may be none. `views` must be a TARGET.
  type(halox_array) function halox_blocks(views)
    type(halox_array), pointer, contiguous, intent(in) :: views(:)

    halox_blocks%axes = axes_of_blocks
    halox_blocks%extents(1) = size(views)
    if (size(views) > 0) halox_blocks%data = c_loc(views)
  end function

  type(halox_array) function with_bounds(type, lower, extents) result(view)
    integer, intent(in) :: type
    integer(c_int64_t), intent(in) :: lower(:), extents(:)

    view = halox_array(type=type, axes=size(lower))
    view%lower_bounds(:size(lower)) = lower
    view%extents(:size(lower)) = extents
  end function

  !> The second index along each axis, or the first where there is only one.
  function second_indices(view)
    type(halox_array), intent(in) :: view
    integer(c_int64_t) :: second_indices(size(view%extents))

    second_indices = view%lower_bounds + merge(1, 0, view%extents > 1)
  end function

  !> Fortran tells no strides, but it tells where the second element along each axis is.
  subroutine set_addresses(view, first, seconds)
    type(halox_array), intent(inout) :: view
    type(c_ptr), intent(in) :: first, seconds(:)

    view%data = first
    view%strides(:size(seconds)) = transfer(seconds, [0_c_intptr_t]) - transfer(first, 0_c_intptr_t)
  end subroutine

end module
