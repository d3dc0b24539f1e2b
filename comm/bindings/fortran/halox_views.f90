!> Describes Fortran arrays to halox, without ever copying them.
!>
!> The dummy arguments are pointers with intent(in). Such a one keeps the array's lower bounds, takes any section in
!> place, and has the compiler insist on the TARGET attribute, without which it could assume that halox_wait leaves
!> the array alone. They are asynchronous because gfortran would otherwise pass a copy for a vector subscript.
module halox_views
  use halox_c
  implicit none
  private
  public :: halox_view, halox_device_view

  !> halox_view(array) describes a host array of rank 1 to 3, ghosts included. It must be a TARGET or a pointer.
  interface halox_view
    module procedure float32_1, float32_2, float32_3
    module procedure float64_1, float64_2, float64_3
    module procedure complex64_1, complex64_2, complex64_3
    module procedure complex128_1, complex128_2, complex128_3
    module procedure int32_1, int32_2, int32_3
    module procedure int64_1, int64_2, int64_3
  end interface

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
    do axis = 1, min(size(lower), 3)
      view%lower_bounds(axis) = lower(axis)
      view%extents(axis) = max(upper(axis) - lower(axis) + 1, 0)
      view%strides(axis + 1:) = view%strides(axis)*view%extents(axis)
    end do
  end function

  !> Fortran tells no strides, but it tells where the next element along an axis is.
  pure function bytes_between(first, next)
    type(c_ptr), intent(in) :: first, next
    integer(c_int64_t) :: bytes_between

    bytes_between = transfer(next, 0_c_intptr_t) - transfer(first, 0_c_intptr_t)
  end function

  function float32_1(array) result(view)
    real(c_float), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_float32
    include 'view_1.inc'
  end function

  function float32_2(array) result(view)
    real(c_float), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_float32
    include 'view_2.inc'
  end function

  function float32_3(array) result(view)
    real(c_float), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_float32
    include 'view_3.inc'
  end function

  function float64_1(array) result(view)
    real(c_double), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_float64
    include 'view_1.inc'
  end function

  function float64_2(array) result(view)
    real(c_double), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_float64
    include 'view_2.inc'
  end function

  function float64_3(array) result(view)
    real(c_double), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_float64
    include 'view_3.inc'
  end function

  function complex64_1(array) result(view)
    complex(c_float_complex), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_complex64
    include 'view_1.inc'
  end function

  function complex64_2(array) result(view)
    complex(c_float_complex), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_complex64
    include 'view_2.inc'
  end function

  function complex64_3(array) result(view)
    complex(c_float_complex), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_complex64
    include 'view_3.inc'
  end function

  function complex128_1(array) result(view)
    complex(c_double_complex), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_complex128
    include 'view_1.inc'
  end function

  function complex128_2(array) result(view)
    complex(c_double_complex), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_complex128
    include 'view_2.inc'
  end function

  function complex128_3(array) result(view)
    complex(c_double_complex), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_complex128
    include 'view_3.inc'
  end function

  function int32_1(array) result(view)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_int32
    include 'view_1.inc'
  end function

  function int32_2(array) result(view)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_int32
    include 'view_2.inc'
  end function

  function int32_3(array) result(view)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_int32
    include 'view_3.inc'
  end function

  function int64_1(array) result(view)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(:)
    integer, parameter :: type = halox_int64
    include 'view_1.inc'
  end function

  function int64_2(array) result(view)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(:, :)
    integer, parameter :: type = halox_int64
    include 'view_2.inc'
  end function

  function int64_3(array) result(view)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(:, :, :)
    integer, parameter :: type = halox_int64
    include 'view_3.inc'
  end function

end module
