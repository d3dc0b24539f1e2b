// How a stage's kernels reach a GPU's memory: in 16 bytes at a time, and by copies that run beside the thread.
#pragma once

// NOLINTBEGIN(*-c-arrays): generated source has no std::array.
namespace halox::kernels::portable {

/// The widest access that a thread can make.
template <class T>
struct alignas(16) Vector {
  static constexpr int width = 16 / sizeof(T);

  T cells[width];
};

// __ldg tells the compiler that no store changes the input, so it can start later loads early, and need not repeat any.
template <class T>
__device__ static inline T load(const T* from) {
  return __ldg(from);
}

__device__ static inline Vector<float> load_vector(const float* from) {
  const float4 four = __ldg(reinterpret_cast<const float4*>(from));
  return {{four.x, four.y, four.z, four.w}};
}

__device__ static inline Vector<double> load_vector(const double* from) {
  const double2 two = __ldg(reinterpret_cast<const double2*>(from));
  return {{two.x, two.y}};
}

// For arrays that the kernel also writes. The compiler would split a plain access into its cells.

__device__ static inline Vector<float> load_own_vector(const float* from) {
  Vector<float> v;
  asm("ld.global.v4.f32 {%0, %1, %2, %3}, [%4];"
      : "=f"(v.cells[0]), "=f"(v.cells[1]), "=f"(v.cells[2]), "=f"(v.cells[3])
      : "l"(from));
  return v;
}

__device__ static inline Vector<double> load_own_vector(const double* from) {
  Vector<double> v;
  asm("ld.global.v2.f64 {%0, %1}, [%2];" : "=d"(v.cells[0]), "=d"(v.cells[1]) : "l"(from));
  return v;
}

__device__ static inline void store_whole_vector(const Vector<float>& v, Vector<float>& to) {
  asm("st.global.wb.v4.f32 [%0], {%1, %2, %3, %4};"
      :
      : "l"(&to), "f"(v.cells[0]), "f"(v.cells[1]), "f"(v.cells[2]), "f"(v.cells[3])
      : "memory");
}

__device__ static inline void store_whole_vector(const Vector<double>& v, Vector<double>& to) {
  asm("st.global.wb.v2.f64 [%0], {%1, %2};" : : "l"(&to), "d"(v.cells[0]), "d"(v.cells[1]) : "memory");
}

/// Stores the cells from `first` to `end`. At the ends of a ragged row, the others belong to another box.
template <class T>
__device__ __forceinline__ static void store_vector(const Vector<T>& values, bool is_whole, int first, int end,
                                                    Vector<T>& to) {
  if (is_whole) {
    store_whole_vector(values, to);
    return;
  }
#pragma unroll
  for (int cell = 0; cell < Vector<T>::width; ++cell) {
    if (cell >= first && cell < end) to.cells[cell] = values.cells[cell];
  }
}

/// From an array that the stage also writes.
template <class T>
__device__ static inline T load_own(const T* from) {
  return *from;
}

template <class T>
__device__ static inline T broadcast(const T* from) {
  return __ldg(from);
}

// A load must arrive before the next barrier or the next use of its register. cp.async goes from global to shared
// memory past the registers, so it can stay on its way for several planes.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr int compiled_capability = 80;

__device__ static inline void start_copy(void* shared, const void* global) {
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(global) : "memory");
}

__device__ static inline void end_group_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits for all of this thread's groups but the `Newest`.
template <int Newest>
__device__ static inline void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Newest) : "memory");
}
#else
constexpr int compiled_capability = 70;

template <class T>
__device__ static inline void start_copy(Vector<T>* shared, const T* global) {
  *shared = load_vector(global);
}

__device__ static inline void end_group_of_copies() {}

template <int Newest>
__device__ static inline void wait_for_copies() {}
#endif

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
