// The routes of one Exchange: one for all its fields, and one for each subset or reverse exchange that is in use.
//
// Most methods fix the sizes of their messages when they are made. So a subset does not borrow the buffers of the
// whole; it gets a route of its own at its first use, and then sends no byte more than it needs.
#pragma once

#include <bitset>

#include "comm/field_set.hpp"
#include "comm/route.hpp"

namespace halox::detail {

enum class Direction { forward, reverse };

class Routes {
 public:
  /// Collective.
  Routes(MPI_Comm comm, std::span<const FieldSetup> setups, const Options& options);

  /// Returns the route that is now in flight.
  const std::shared_ptr<Route>& start(std::span<const Field> given, Direction direction, Stream stream);
  void finish();
  std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);

  [[nodiscard]] const std::shared_ptr<Route>& whole() const { return whole_; }
  [[nodiscard]] const FieldSet& fields() const { return fields_; }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const Counters& counters() const { return *counters_; }

 private:
  struct Purpose {
    std::bitset<kernels::max_arrays_per_copy> left_out{};
    Direction direction = Direction::forward;

    friend bool operator==(const Purpose&, const Purpose&) = default;
  };

  const std::shared_ptr<Route>& other_route(const Purpose& purpose, std::span<const Field> arrays);
  std::shared_ptr<Route> make_route(const Purpose& purpose, std::span<const Field> arrays);
  void require_agreement(const Purpose& purpose, std::span<const Field> arrays);

  Communicator comm_;
  Options options_;
  FieldSet fields_;
  std::shared_ptr<Counters> counters_ = std::make_shared<Counters>();
  std::shared_ptr<Route> whole_;
  Path path_;
  std::vector<std::pair<Purpose, std::shared_ptr<Route>>> others_;  ///< The most recently used comes last.
  Route* latest_;
  bool is_capturing_ = false;
};

}  // namespace halox::detail
