// The public face of an exchange, and the checks on what callers give it.
#include "halox/exchange.hpp"

#include <limits>

#include "comm/packing.hpp"
#include "comm/route.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox {
namespace {

using detail::Plan;

void check_arguments(MPI_Comm comm, const Decomposition& decomposition, const Halo& halo, const Options& options) {
  if (decomposition.ranks() != detail::size_of(comm)) {
    throw UsageError("the decomposition has " + std::to_string(decomposition.ranks()) + " ranks and the communicator " +
                     std::to_string(detail::size_of(comm)));
  }
  if (std::ranges::min(halo.low) < 0 || std::ranges::min(halo.high) < 0) {
    throw UsageError("a halo cannot have a negative width");
  }
  if (options.method != "auto") detail::method_named(options.method);
  if (!(options.timeout > 0)) throw UsageError("Options::timeout must be positive");
  if (options.threads < 1) throw UsageError("Options::threads must be at least 1");
}

void check_fields(const Plan& plan, std::span<const Field> fields) {
  if (fields.empty() || fields.size() >= kernels::max_arrays_per_copy) {
    throw UsageError("an exchange takes from 1 to " + std::to_string(kernels::max_arrays_per_copy - 1) + " fields");
  }
  Index cell_bytes = 0;
  Index cells_sent = 0;
  Index cells_received = 0;
  std::vector<detail::Region> received = plan.local;
  for (const detail::Neighbor& neighbor : plan.neighbors) {
    received.insert(received.end(), neighbor.receives.begin(), neighbor.receives.end());
    cells_sent += cells_in(neighbor.sends);
    cells_received += cells_in(neighbor.receives);
  }
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const ArrayShape& shape = fields[n].shape;
    const auto holds = [&](const detail::Region& region) { return shape.box.contains(region.ghosts); };
    if (!shape.box.contains(plan.block) || !std::ranges::all_of(received, holds)) {
      throw UsageError("field " + std::to_string(n) +
                       " does not hold its rank's block and ghosts; its box is in "
                       "global indices, as halo.around(decomposition.block(rank)) gives it");
    }
    const Index plane_span = shape.row_pitch * (shape.box.extent(1) - 1) + shape.box.extent(0);
    if ((shape.box.extent(1) > 1 && shape.row_pitch < shape.box.extent(0)) ||
        (shape.box.extent(2) > 1 && shape.plane_pitch < plane_span)) {
      throw UsageError("the rows or planes of field " + std::to_string(n) + " overlap; pitches count elements");
    }
    cell_bytes += fields[n].element_bytes;
  }
  constexpr Index most_bytes = Index{15} << 30U;  // Leaves room for padding below what an int counts in words.
  if (std::max(cells_sent, cells_received) > most_bytes / cell_bytes) {
    throw UsageError("one rank's halos exceed 15 GiB; use more ranks, a thinner halo or fewer fields");
  }
}

/// A hash of all that the ranks must agree on, or they would hang or mix up their messages.
std::uint64_t signature(const Decomposition& decomposition, const Halo& halo, std::span<const Field> fields,
                        const Options& options) {
  std::uint64_t hash = 0;
  const auto add = [&](auto value) { hash = kernels::mix(hash ^ static_cast<std::uint64_t>(value)); };
  for (int axis = 0; axis < 3; ++axis) {
    add(decomposition.grid().cells[axis]);
    add(decomposition.grid().periodic[axis]);
    add(decomposition.block(0).hi[axis]);
    add(halo.low[axis]);
    add(halo.high[axis]);
  }
  add(halo.corners);
  for (const Field& field : fields) add(field.element_bytes);
  for (const char letter : options.method) add(letter);
  add(options.memory);
  add(options.buffers);
  add(options.trial);
  return hash;
}

}  // namespace

std::vector<std::string> method_names() {
  std::vector<std::string> names;
  for (const detail::MethodInfo& info : detail::methods) {
    if (!info.optional) names.emplace_back(info.name);
  }
  return names;
}

std::vector<std::string> all_method_names() {
  std::vector<std::string> names;
  for (const detail::MethodInfo& info : detail::methods) names.emplace_back(info.name);
  return names;
}

Exchange::Exchange(MPI_Comm comm, const Decomposition& decomposition, const Halo& halo, std::span<const Field> fields,
                   const Options& options) {
  detail::require_running_mpi(comm);
  const auto own = detail::Communicator::duplicate(comm);
  Plan plan;
  std::string misuse;
  try {
    check_arguments(own, decomposition, halo, options);
    plan = detail::make_plan(decomposition, halo, detail::rank_in(own));
    check_fields(plan, fields);
  } catch (const UsageError& error) {
    misuse = error.what();
  }
  const std::string mine = std::to_string(signature(decomposition, halo, fields, options));
  if (detail::broadcast(own, mine, 0) != mine && misuse.empty()) {
    misuse = "rank " + std::to_string(detail::rank_in(own)) +
             " gives another grid, halo, list of element types or options than rank 0";
  }
  misuse = detail::first_nonempty(own, misuse);
  if (!misuse.empty()) throw UsageError(misuse);
  route_ = std::make_shared<detail::Route>(own, plan, fields, options);
}

detail::Route& Exchange::route() const {
  if (!route_) throw UsageError("this Exchange has been moved from");
  return *route_;
}

Pending Exchange::start(std::span<const Field> fields, Stream stream) {
  route().start(fields, stream);
  return Pending(route_);
}

void Exchange::finish() { route().finish(); }

bool Exchange::can_be_captured() const { return route().can_be_captured(); }

Graph Exchange::capture(Stream stream, const std::function<void()>& enqueue) {
  struct Held {  // The graph ends first: NCCL would wait for ever to end a communicator that a graph holds.
    std::shared_ptr<detail::Route> route;
    std::function<void()> launch;
  };
  const auto held = std::make_shared<Held>(Held{route_, route().capture(stream, enqueue)});
  return Graph([held] { held->launch(); });
}

const Box& Exchange::interior() const { return route().interior(); }
const std::vector<Box>& Exchange::rim() const { return route().rim(); }
const Path& Exchange::path() const { return route().path(); }
const Counters& Exchange::counters() const { return route().counters(); }

Pending::Pending(std::shared_ptr<detail::Route> route) : route_(std::move(route)) {}

Pending::~Pending() {
  if (!route_ || !route_->can_wait()) return;
  try {
    route_->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the route remembers, and its next use throws.
  }
}

void Pending::progress() {
  if (route_) route_->progress();
}

void Pending::wait() {
  if (!route_) throw UsageError("this exchange has been waited for already");
  std::exchange(route_, nullptr)->wait();
}

}  // namespace halox
