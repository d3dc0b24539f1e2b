// Copies of a GPU's fields in pinned host memory, so that a snapshot can be written while later steps run.
#pragma once

#include "app/common/field_view.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {

class FieldCopies {
 public:
  /// What the copies take on the host, and again on the GPU if they stop there.
  static Index bytes_for(const FieldViews& fields, const Box& block);

  /// With `stops_on_gpu`, the steps wait only for a quick copy within the GPU, and not for the one to the host.
  FieldCopies(FieldViews fields, const Box& block, bool stops_on_gpu);
  FieldCopies(const FieldCopies&) = delete;
  FieldCopies& operator=(const FieldCopies&) = delete;
  ~FieldCopies();

  /// Enqueues the copies behind the steps so far.
  void start();
  /// Calls write(views of the copies). Returns the seconds of that during which the GPU may still have been stepping.
  double read(const std::function<void(const std::vector<FieldView>&)>& write);

 private:
  enum Marker { copied, stepped, markers };

  FieldViews fields_;
  Box block_;
  Index bytes_of_each_;
  std::unique_ptr<kernels::Device> device_ = kernels::make_cuda_device();
  std::unique_ptr<kernels::Queue> queue_ = device_->make_queue(markers);
  kernels::Buffer on_gpu_;
  std::vector<std::byte> on_host_;
  kernels::Buffer pinning_;
};

}  // namespace halox::app
