// Owns a rank's arrays in the back end's memory, and moves values between them and the host.
#pragma once

#include "app/job/resources.hpp"
#include "kernels/grid/layout.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::app {

template <class T>
class ArrayStore {
 public:
  /// Each allocation is a multiple of `unit_bytes`.
  explicit ArrayStore(const Resources& resources, Index unit_bytes = 1)
      : unit_bytes_(unit_bytes),
        threads_(resources.threads),
        on_host_(resources.backend == BackendKind::cpu),
        device_(make_device(resources)) {}

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] bool is_on_host() const { return on_host_; }
  [[nodiscard]] kernels::Device& device() const { return *device_; }

  /// Zeroed, and null for none.
  T* allocate(Index elements) {
    if (elements == 0) return nullptr;
    buffers_.push_back(device_->allocate(kernels::round_up(elements * Index{sizeof(T)}, unit_bytes_)));
    return reinterpret_cast<T*>(buffers_.back().get());
  }
  View<T> allocate(const kernels::Layout& layout) { return {allocate(layout.elements) + layout.lead, layout.shape}; }

  // These copy all the cells of `host`.
  void read(const View<T>& array, const View<T>& host) { device_->download(host, array, host.shape.box); }
  void write(const View<T>& array, const View<T>& host) { device_->upload(array, host, host.shape.box); }

  void read(T* stored, std::span<T> host) {
    if (!host.empty()) read({stored, row_of(host)}, {host.data(), row_of(host)});
  }
  void write(T* stored, std::span<T> host) {
    if (!host.empty()) write({stored, row_of(host)}, {host.data(), row_of(host)});
  }

  void read_doubles(const View<T>& array, const View<double>& host) {
    if constexpr (std::is_same_v<T, double>) {
      read(array, host);
    } else {
      std::vector<T> cells(host.shape.box.volume());
      const View<T> dense{cells.data(), ArrayShape::dense(host.shape.box)};
      read(array, dense);
      for_each_cell(host.shape.box, [&](const Index3& cell) { host[cell] = dense[cell]; });
    }
  }

  void write_doubles(const View<T>& array, const View<double>& host) {
    set_rows(array, host.shape.box, [&](const Index3& first, std::span<T> row) {
      std::transform(&host[first], &host[first] + row.size(), row.begin(),
                     [](double value) { return static_cast<T>(value); });
    });
  }

  /// Has compute(first cell, values) set each row of `box`, on all threads.
  template <class Compute>
  void set_rows(const View<T>& array, const Box& box, Compute compute) {
    std::vector<T> staged(on_host_ ? 0 : box.volume());
    const View<T> values = on_host_ ? array : View<T>{staged.data(), ArrayShape::dense(box)};
    const kernels::Runs rows(box);
    kernels::parallel_ranges(threads_, rows.count(), [&](Index begin, Index end, int /*thread*/) {
      for (Index n = begin; n < end; ++n) {
        const Box row = rows[n];
        compute(row.lo, std::span(&values[row.lo], row.extent(0)));
      }
    });
    if (!on_host_) write(array, values);
  }

 private:
  static ArrayShape row_of(std::span<T> values) { return ArrayShape::dense({{}, {std::ssize(values), 1, 1}}); }

  Index unit_bytes_;
  int threads_;
  bool on_host_;
  std::unique_ptr<kernels::Device> device_;
  std::vector<kernels::Buffer> buffers_;
};

}  // namespace halox::app
