#include "comm/bindings/array_exchange.hpp"

#include "comm/exchange/fields.hpp"

namespace halox::detail {
namespace {

std::vector<PlacedField> place_all(MPI_Comm given, int first_index, const std::string& fault,
                                   std::span<const halox_field> fields) {
  require_running_mpi(given);
  const auto comm = Communicator::duplicate(given);
  if (const std::string first = first_nonempty(comm, fault); !first.empty()) throw UsageError(first);
  const std::string count = std::to_string(fields.size());
  if (on_any(comm, broadcast(comm, count, 0) != count || fields.empty())) {
    throw UsageError("an exchange takes one field or more, and equally many on all ranks; this rank gives " + count);
  }
  std::vector<PlacedField> placed;
  for (const halox_field& field : fields) {
    const std::string title = field_title(placed.size() + first_index, field.name != nullptr ? field.name : "");
    if (placed.emplace_back(place(comm, field, title, first_index)).array.memory != placed[0].array.memory) {
      throw UsageError("of " + placed[0].title + " and " + title +
                       ", one is on the host and one on the GPU; make an exchange for each");
    }
  }
  return placed;
}

bool is_same_memory(const halox_array& a, const halox_array& b) { return a.data == b.data && have_one_layout(a, b); }

Exchange exchange_of(MPI_Comm comm, const std::vector<PlacedField>& placed, Options options) {
  std::vector<DistributedField> fields;
  for (const PlacedField& field : placed) fields.push_back(field.distributed);
  options.memory = placed[0].array.memory == HALOX_DEVICE ? Memory::device : Memory::host;
  return {comm, fields, options};
}

}  // namespace

ArrayExchange::ArrayExchange(MPI_Comm comm, int first_index, const std::string& fault,
                             std::span<const halox_field> fields, Options options)
    : first_index_(first_index),
      placed_(place_all(comm, first_index, fault, fields)),
      exchange_(exchange_of(comm, placed_, std::move(options))),
      short_lists_(comm, placed_.size(),
                   [&](std::size_t a, std::size_t b) { return is_same_memory(placed_[a].array, placed_[b].array); }) {}

std::span<const Field> ArrayExchange::fields_of(std::span<const halox_array> arrays) {
  if (arrays.empty() || arrays.size() > placed_.size()) {
    throw UsageError("this exchange was made for " + std::to_string(placed_.size()) + " fields, not " +
                     std::to_string(arrays.size()));
  }
  fields_.assign(placed_.size(), Field::absent());
  for (std::size_t position = 0; position < arrays.size(); ++position) {
    const halox_array& given = arrays[position];
    if (given.axes == 0) continue;
    const auto is_it = [&](std::size_t n) {
      return is_same_memory(normalised(given, placed_[n].title), placed_[n].array);
    };
    const std::size_t n =
        arrays.size() == placed_.size() ? position : short_lists_.field_at(position + first_index_, is_it);
    const PlacedField& expected = placed_[n];
    const halox_array array = normalised(given, expected.title);
    if (!have_one_layout(array, expected.array)) {
      throw UsageError(expected.title + " is " + array_text(array) + "; but this exchange was made for " +
                       array_text(expected.array));
    }
    fields_[n] = expected.distributed.field;
    fields_[n].data = static_cast<std::byte*>(array.data);
  }
  return fields_;
}

void ArrayExchange::start(std::span<const halox_array> arrays, Stream stream) {
  pending_.emplace(exchange_.start(fields_of(arrays), stream));
}

Pending& ArrayExchange::in_flight() {
  if (!pending_) {
    throw UsageError("this exchange is not in flight; it has not been started, or has been waited for already");
  }
  return *pending_;
}

void ArrayExchange::wait() {
  Pending pending = std::move(in_flight());
  pending_.reset();
  pending.wait();
}

void ArrayExchange::synchronize(Stream stream) {
  exchange_.finish();
  if (!device_) device_ = kernels::make_cuda_device();
  if (!queue_) queue_ = device_->make_queue(1);
  queue_->mark_in(stream, 0);
  queue_->wait(0);
}

int ArrayExchange::checked(int field) const {
  if (field >= first_index_ && field - first_index_ < std::ssize(placed_)) return field - first_index_;
  throw UsageError("there is no field " + std::to_string(field) + " among " + std::to_string(placed_.size()));
}

halox_box ArrayExchange::interior(int field) const {
  const int n = checked(field);
  return placed_[n].in_array(exchange_.interior(n));
}

std::vector<halox_box> ArrayExchange::rim(int field) const {
  const int n = checked(field);
  std::vector<halox_box> boxes;
  for (const Box& box : exchange_.rim(n)) boxes.push_back(placed_[n].in_array(box));
  return boxes;
}

halox_path ArrayExchange::path() const {
  const Path& path = exchange_.path();
  return {path.method.c_str(), path.buffers == Memory::device ? HALOX_DEVICE : HALOX_HOST, path.reason.c_str(),
          exchange_.counters().messages, exchange_.counters().bytes};
}

}  // namespace halox::detail
