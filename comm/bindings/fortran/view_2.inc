! The body of halox_view for rank 2.
type(halox_array) :: view
integer(c_int64_t) :: i, j

view%axes = 2
if (.not. associated(array)) return
view%type = type
view%extents(:2) = shape(array, c_int64_t)
view%lower_bounds(:2) = lbound(array, kind=c_int64_t)
if (any(view%extents(:2) == 0)) return
i = view%lower_bounds(1)
j = view%lower_bounds(2)
view%data = c_loc(array(i, j))
if (view%extents(1) > 1) view%strides(1) = bytes_between(view%data, c_loc(array(i + 1, j)))
if (view%extents(2) > 1) view%strides(2) = bytes_between(view%data, c_loc(array(i, j + 1)))
