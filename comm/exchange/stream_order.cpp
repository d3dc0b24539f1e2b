#include "comm/exchange/stream_order.hpp"

#include <map>

namespace halox::detail {

std::shared_ptr<StreamOrder> StreamOrder::of(const MethodInfo& method, const MethodSetup& setup) {
  static std::map<int, std::weak_ptr<StreamOrder>> by_gpu;
  std::shared_ptr<StreamOrder> order = method.shares_one_stream ? by_gpu[setup.device->gpu()].lock() : nullptr;
  if (order) order->finish();  // A method's checked first exchange runs in another stream.
  allocate_together(setup.comm, [&] {
    if (!order) order = std::make_shared<StreamOrder>(*setup.device);
  });
  if (method.shares_one_stream) by_gpu[setup.device->gpu()] = order;
  return order;
}

void StreamOrder::before_graph(Stream stream) {
  if (!last_use_.by_graph) queue_->precede(stream);  // Another exchange may have been started, and not yet waited for.
  follow_last_use({stream, true});
}

void StreamOrder::follow_last_use(const Use& next) {
  const Use last = std::exchange(last_use_, next);
  if ((last.by_graph || next.by_graph) && last.stream.handle != next.stream.handle) finish();
}

void StreamOrder::finish() {
  for (Backlog* backlog : backlogs_) backlog->wait_for_all_but(0);
}

}  // namespace halox::detail
