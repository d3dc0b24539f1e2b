// The public face of an exchange.
#include "halox/exchange.hpp"

#include "comm/routes.hpp"

namespace halox {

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
  std::vector<detail::FieldSetup> setups;
  for (const Field& field : fields) setups.push_back({field, &decomposition, &halo});
  routes_ = std::make_shared<detail::Routes>(comm, setups, options);
}

Exchange::Exchange(MPI_Comm comm, const std::vector<DistributedField>& fields, const Options& options) {
  std::vector<detail::FieldSetup> setups;
  for (const DistributedField& one : fields) {
    setups.push_back({one.field, &one.decomposition, &one.halo, one.name, /*may_be_padded_by_one=*/false});
  }
  routes_ = std::make_shared<detail::Routes>(comm, setups, options);
}

detail::Routes& Exchange::routes() const {
  if (!routes_) throw UsageError("this Exchange has been moved from");
  return *routes_;
}

Pending Exchange::start(std::span<const Field> fields, Stream stream) {
  return Pending(routes().start(fields, detail::Direction::forward, stream));
}

void Exchange::accumulate(std::span<const Field> fields, Stream stream) {
  routes().start(fields, detail::Direction::reverse, stream)->wait();
}

void Exchange::finish() { routes().finish(); }

bool Exchange::can_be_captured() const { return routes().whole()->can_be_captured(); }

Graph Exchange::capture(Stream stream, const std::function<void()>& enqueue) {
  struct Held {  // The graph ends first: NCCL would wait for ever to end a communicator that a graph holds.
    std::shared_ptr<detail::Route> route;
    std::function<void()> launch;
  };
  const auto held = std::make_shared<Held>(Held{routes().whole(), routes().capture(stream, enqueue)});
  return Graph([held] { held->launch(); });
}

const Box& Exchange::interior() const { return interior(0); }
const std::vector<Box>& Exchange::rim() const { return rim(0); }
const Box& Exchange::interior(int field) const { return routes().fields().interior(field); }
const std::vector<Box>& Exchange::rim(int field) const { return routes().fields().rim(field); }
const Path& Exchange::path() const { return routes().path(); }
const Counters& Exchange::counters() const { return routes().counters(); }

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
