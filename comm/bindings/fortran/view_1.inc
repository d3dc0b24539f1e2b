! The body of halox_view for rank 1.
type(halox_array) :: view
integer(c_int64_t) :: i

view%axes = 1
if (.not. associated(array)) return
view%type = type
view%extents(:1) = shape(array, c_int64_t)
view%lower_bounds(:1) = lbound(array, kind=c_int64_t)
if (any(view%extents(:1) == 0)) return
i = view%lower_bounds(1)
view%data = c_loc(array(i))
if (view%extents(1) > 1) view%strides(1) = bytes_between(view%data, c_loc(array(i + 1)))
