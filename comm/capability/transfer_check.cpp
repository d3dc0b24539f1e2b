#include "comm/capability/transfer_check.hpp"

#include "comm/methods/backlog.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {
namespace {

constexpr Index chunk_words = Index{1} << 20U;

/// Differs by sender, receiver, round and position, so stale and misplaced words are caught too.
std::uint64_t expected_word(int from, int to, int round, Index position) {
  return kernels::cell_hash(position, kernels::cell_hash(from, kernels::cell_hash(to, round)));
}

/// Calls visit(the whole message, a host buffer for one chunk of it) for each chunk.
template <class Visit>
void for_each_chunk(std::byte* buffer, const Slot& slot, Visit visit) {
  const Box all{{}, {slot.bytes / word_bytes, 1, 1}};
  const View<std::uint64_t> message{reinterpret_cast<std::uint64_t*>(buffer + slot.offset), ArrayShape::dense(all)};
  std::vector<std::uint64_t> host(std::min(chunk_words, all.hi[0]));
  for (Index first = 0; first < all.hi[0]; first += chunk_words) {
    const Box chunk = all.with_range(0, first, std::min(first + chunk_words, all.hi[0]));
    visit(message, View<std::uint64_t>{host.data(), ArrayShape::dense(chunk)});
  }
}

struct KnownBytes {
  const std::vector<Link>& links;
  kernels::Device& memory;
  int me;
  int round;

  void write(std::byte* outbox) const {
    for (const Link& link : links) {
      for_each_chunk(outbox, link.send, [&](const auto& message, const auto& chunk) {
        for_each_cell(chunk.shape.box,
                      [&](const Index3& at) { chunk[at] = expected_word(me, link.rank, round, at[0]); });
        memory.upload(message, chunk, chunk.shape.box);
      });
    }
  }

  bool have_arrived(std::byte* inbox) const {
    bool right = true;
    for (const Link& link : links) {
      for_each_chunk(inbox, link.receive, [&](const auto& message, const auto& chunk) {
        memory.download(chunk, message, chunk.shape.box);
        for_each_cell(chunk.shape.box, [&](const Index3& at) {
          right = right && chunk[at] == expected_word(link.rank, me, round, at[0]);
        });
      });
    }
    return right;
  }
};

}  // namespace

bool transfers_are_right(OwnedMethod& method, const MethodSetup& setup) {
  const std::unique_ptr<kernels::Device> host = kernels::make_cpu_device(1);
  KnownBytes known{method->links(), setup.memory == Memory::device ? *setup.device : *host, rank_in(setup.comm), 0};
  bool right = true;
  method.get_deleter().mid_exchange = true;
  for (; known.round < 2; ++known.round) {
    known.write(method->outbox());
    method->open();
    for (std::size_t link = 0; link < method->links().size(); ++link) method->send(link);
    complete(*method, setup.poller, known.me);
    right = known.have_arrived(method->inbox()) && right;
  }
  method.get_deleter().mid_exchange = false;
  return right;
}

bool transfers_are_right(OwnedStreamMethod& method, const MethodSetup& setup) {
  // A kernel fills the outbox, as in a real exchange: a copy engine may reach a peer that a kernel cannot.
  MessageLayout local;
  std::vector<kernels::BoxCopy> copies;
  for (const auto& [rank, out, in] : method->links()) {
    local.add(rank, out.bytes, 0);
    if (out.bytes > 0) copies.push_back({{0, local.links.back().send.offset}, {1, out.offset}, out.bytes, 1, 1});
  }
  kernels::Buffer messages;
  allocate_together(setup.comm, [&] { messages = setup.device->allocate(local.send_bytes); });
  const std::unique_ptr<kernels::Queue> queue = setup.device->make_queue(0);
  const std::unique_ptr<kernels::CopyList> pack = queue->prepare(std::move(copies));
  const Stream stream = queue->stream();
  const std::unique_ptr<Backlog> backlog = method->make_backlog(setup, [] {});
  const auto finish = [&] {
    backlog->add(stream, Backlog::most_exchanges);
    backlog->wait_for_all_but(0);
  };

  const int me = rank_in(setup.comm);
  bool right = true;
  method.get_deleter().mid_exchange = true;
  try {
    for (int round = 0; round < 2; ++round) {
      KnownBytes{local.links, *setup.device, me, round}.write(messages.get());
      method->before_packing(stream);
      pack->run(std::array{messages.get(), method->outbox()});
      method->transfer(stream);
      finish();
      right = KnownBytes{method->links(), *setup.device, me, round}.have_arrived(method->inbox()) && right;
      method->after_unpacking(stream);
      finish();
    }
  } catch (const Error&) {
    device_failure([&] { method->cancel(); });  // The caller may go on with another method.
    throw;
  }
  method.get_deleter().mid_exchange = false;
  return right;
}

}  // namespace halox::detail
