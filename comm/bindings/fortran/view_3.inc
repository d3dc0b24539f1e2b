! The body of halox_view for rank 3.
type(halox_array) :: view
integer(c_int64_t) :: i, j, k

view%axes = 3
if (.not. associated(array)) return
view%type = type
view%extents(:3) = shape(array, c_int64_t)
view%lower_bounds(:3) = lbound(array, kind=c_int64_t)
if (any(view%extents(:3) == 0)) return
i = view%lower_bounds(1)
j = view%lower_bounds(2)
k = view%lower_bounds(3)
view%data = c_loc(array(i, j, k))
if (view%extents(1) > 1) view%strides(1) = bytes_between(view%data, c_loc(array(i + 1, j, k)))
if (view%extents(2) > 1) view%strides(2) = bytes_between(view%data, c_loc(array(i, j + 1, k)))
if (view%extents(3) > 1) view%strides(3) = bytes_between(view%data, c_loc(array(i, j, k + 1)))
