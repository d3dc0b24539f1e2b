// The kernels of an implicit solve. A thread marches along the last axis, with 16 bytes of cells side by side where the
// operation allows it.
#pragma once

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/linear/linear_operations.hpp"
#include "kernels/stage/formulas/gpu_memory.hpp"

namespace halox::kernels {

constexpr int max_task_threads = 256;
constexpr int small_level_threads = 512;

/// The accesses of an operation, in its order, which is the same for each cell of a vector. The first cell loads for
/// all, and the stores wait for the last.
template <class T>
struct VectorAccesses {
  struct Store {
    portable::Vector<T>* to;
    portable::Vector<T> values;
  };

  std::array<portable::Vector<T>, 14> loaded;
  std::array<Store, 2> stores;
  int load_count;
  int store_count;
};

/// One cell of a vector, as an operation's x.
template <class T>
struct VectorLane {
  int cell;
  VectorAccesses<T>& accesses;
};

template <class T>
struct CellsAround {
  portable::Vector<T> vector;
  const T* row;
  int cell;

  __device__ __forceinline__ T operator[](int dx) const {
    return cell + dx >= 0 && cell + dx < portable::Vector<T>::width ? vector.cells[cell + dx] : row[cell + dx];
  }
};

template <class T>
__device__ __forceinline__ CellsAround<T> around(const T* row, const VectorLane<T>& x) {
  portable::Vector<T>& vector = x.accesses.loaded[x.accesses.load_count++];
  if (x.cell == 0) vector = portable::load_own_vector(row);
  return {vector, row, x.cell};
}

template <class T>
__device__ __forceinline__ void set(T* row, const VectorLane<T>& x, T value) {
  auto& [to, values] = x.accesses.stores[x.accesses.store_count++];
  to = reinterpret_cast<portable::Vector<T>*>(row);
  values.cells[x.cell] = value;
}

/// The operations between two levels do not read their cells side by side.
template <class T, class Kind>
constexpr int cells_of_a_thread =
    requires(Kind it) { it.coarsening; } || requires(Kind it) { it.places; } ? 1 : portable::Vector<T>::width;

struct TaskTiles {
  TiledBox box;  ///< In sweep order. Along x it counts threads, from `aligned_x`.
  Index aligned_x;
  Index begin_x;
  Index end_x;
  bool has_two_axes;
};

template <class T, int Axes, class Kind>
__device__ __forceinline__ void run_tile(const Kind& operation, const TaskTiles& tiles, unsigned tile) {
  constexpr int width = cells_of_a_thread<T, Kind>;
  const Column column = tiles.box.column(tile, {});
  const bool along_y = requires { operation.matrix; } ? Axes == 2 : tiles.has_two_axes;
  Index3 first{tiles.aligned_x + column.first[0] * width, along_y ? column.first[2] : column.first[1],
               along_y ? 0 : column.first[2]};
  const auto begin = static_cast<int>(max(tiles.begin_x - first[0], Index{0}));
  const auto end = static_cast<int>(min(tiles.end_x - first[0], Index{width}));
#pragma unroll 1
  for (int plane = 0; plane < column.planes; ++plane, first[1] += along_y ? 1 : 0, first[2] += along_y ? 0 : 1) {
    const auto handle = operation.template row<Axes>(first);
    if constexpr (width == 1) {
      handle(0);
    } else {
      VectorAccesses<T> accesses{};
#pragma unroll
      for (int cell = 0; cell < width; ++cell) {
        accesses.load_count = accesses.store_count = 0;
        handle(VectorLane<T>{cell, accesses});
      }
#pragma unroll
      for (int n = 0; n < 2; ++n) {
        const auto& [to, values] = accesses.stores[n];
        if (n < accesses.store_count) portable::store_vector(values, end - begin == width, begin, end, *to);
      }
    }
  }
}

template <class Kind>
struct TaskArguments {
  Kind operation;
  TaskTiles tiles;
};

template <class T, int Axes, class Kind>
__global__ void __launch_bounds__(max_task_threads, 2) run_task(const __grid_constant__ TaskArguments<Kind> arguments) {
  run_tile<T, Axes>(arguments.operation, arguments.tiles, blockIdx.x);
}

/// What a V-cycle is made of.
template <class T>
using CycleOperation = std::variant<Defect<T>, Relaxation<T, true>, Relaxation<T, false>, Restriction<T>,
                                    Prolongation<T, true>, Prolongation<T, false>>;

template <class T>
using SmallTasks = std::span<const TaskArguments<CycleOperation<T>>>;

/// On a small level a launch costs more than its work. One block can take task after task, with a barrier between.
template <class T, int Axes>
__global__ void __launch_bounds__(small_level_threads, 1) run_small_tasks(const SmallTasks<T> tasks) {
#pragma unroll 1
  for (const auto& task : tasks) {
    unroll<std::variant_size_v<CycleOperation<T>>>([&](auto kind) {
      const auto* const operation = std::get_if<decltype(kind)::value>(&task.operation);
#pragma unroll 1
      for (unsigned tile = 0; operation != nullptr && tile < task.tiles.box.end_block; ++tile) {
        run_tile<T, Axes>(*operation, task.tiles, tile);
      }
    });
    __syncthreads();
  }
}

}  // namespace halox::kernels
