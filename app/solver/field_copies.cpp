#include "app/solver/field_copies.hpp"

#include "comm/methods/stream_method.hpp"
#include "kernels/grid/layout.hpp"

namespace halox::app {
namespace {

Index bytes_spanned(const Field& array, const Box& block) {
  return kernels::elements_spanned(array.shape, block) * array.element_bytes;
}

template <class T>
void copy_as_doubles(const std::byte* cells, const ArrayShape& shape, const View<double>& host) {
  const View<const T> from{reinterpret_cast<const T*>(cells), shape};
  const Box& box = host.shape.box;
  for_each_cell(box.with_range(0, box.lo[0], box.lo[0] + 1),
                [&](const Index3& first) { std::copy_n(&from[first], box.extent(0), &host[first]); });
}

}  // namespace

Index FieldCopies::bytes_for(const FieldViews& fields, const Box& block) {
  return std::ssize(fields.current) * bytes_spanned(fields.current.front().on_gpu(), block);
}

FieldCopies::FieldCopies(FieldViews fields, const Box& block, bool stops_on_gpu)
    : fields_(std::move(fields)),
      block_(block),
      bytes_of_each_(bytes_spanned(fields_.current.front().on_gpu(), block)),
      on_gpu_(stops_on_gpu ? device_->allocate(bytes_for(fields_, block)) : nullptr),
      on_host_(bytes_for(fields_, block)),
      pinning_(device_->pin(on_host_.data(), std::ssize(on_host_))) {}

FieldCopies::~FieldCopies() {
  detail::device_failure([&] { queue_->wait(copied); });
}

void FieldCopies::start() {
  queue_->follow(fields_.stream());
  std::byte* next = on_gpu_ ? on_gpu_.get() : on_host_.data();
  for (const FieldView& field : fields_.current) {
    const Field array = field.on_gpu();
    queue_->copy(next, array.data + array.shape.offset(block_.lo) * array.element_bytes, bytes_of_each_);
    next += bytes_of_each_;
  }
  queue_->precede(fields_.stream());
  if (on_gpu_) queue_->copy(on_host_.data(), on_gpu_.get(), std::ssize(on_host_));
  queue_->mark(copied);
}

double FieldCopies::read(const std::function<void(const std::vector<FieldView>&)>& write) {
  queue_->mark_in(fields_.stream(), stepped);
  queue_->wait(copied);
  const kernels::Stopwatch watch;
  std::optional<double> stepping_seconds;
  std::vector<FieldView> views;
  for (const FieldView& field : fields_.current) {
    const Field array = field.on_gpu();
    const ArrayShape shape{block_, array.shape.row_pitch, array.shape.plane_pitch};
    const auto copy = array.element_bytes == sizeof(float) ? copy_as_doubles<float> : copy_as_doubles<double>;
    const std::byte* const cells = on_host_.data() + std::ssize(views) * bytes_of_each_;
    const auto read_cells = [&, shape, copy, cells](const View<double>& host) {
      if (!stepping_seconds && queue_->reached(stepped)) stepping_seconds = watch.seconds();
      copy(cells, shape, host);
    };
    views.push_back({field.name, read_cells, {}, {}});
  }
  write(views);
  return stepping_seconds.value_or(watch.seconds());
}

}  // namespace halox::app
