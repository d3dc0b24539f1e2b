#include "comm/capability/decision.hpp"

#include "comm/capability/advice.hpp"
#include "comm/capability/transfer_check.hpp"
#include "comm/capability/trial.hpp"

namespace halox::detail {
namespace {

using Outcome = TrialResult::Outcome;

constexpr double first_exchange_seconds = 30;
constexpr std::string_view on_the_host = "the fields are in host memory";
constexpr std::string_view check_passed = "a checked exchange between neighbours passed";

struct Verdict {
  bool use_device = false;
  Evidence evidence = Evidence::none;
  std::string reason{};
};

template <class Refusal = UnavailableError>
Refusal cannot_run(const MethodInfo& info, const std::string& reason) {
  return Refusal{std::string(info.name) + " cannot run: " + reason};
}

/// The least favourable of all ranks' claims.
Claim agreed_claim(MPI_Comm comm) {
  Claim mine = query_device_support();
  for (const Answer answer : {Answer::no, Answer::unknown}) {
    const bool everywhere = on_all(comm, mine.answer == answer);
    const std::string where = everywhere ? "" : " on rank " + std::to_string(rank_in(comm));
    const std::string source = first_nonempty(comm, mine.answer == answer ? mine.source + where : "");
    if (!source.empty()) return {answer, source};
  }
  return {Answer::yes, broadcast(comm, mine.source, 0)};
}

/// A method works if a trial on every node says so, and none says otherwise.
TrialResult agreed_trial(MPI_Comm comm, const MethodInfo& method) {
  const Communicator node = Communicator::node_of(comm);
  TrialResult mine = trial_result(method.name);
  if (on_all(node, mine.outcome == Outcome::not_run)) mine = trial_result_of_node(method.name);
  for (const Outcome outcome : {Outcome::failed, Outcome::inconclusive}) {
    const std::string reason = first_nonempty(comm, mine.outcome == outcome ? mine.reason : "");
    if (!reason.empty()) return {outcome, reason};
  }
  if (on_all(comm, on_any(node, mine.outcome == Outcome::works))) return {Outcome::works};
  return {Outcome::not_run, "no trial of " + std::string(method.name) + " ran before MPI_Init (see halox::prepare)"};
}

/// Steps 1 and 2.
Verdict verdict_before_use(MPI_Comm comm, const MethodInfo& method, const Options& options) {
  if (options.memory == Memory::host) return {.reason = std::string(on_the_host)};
  if (method.family == Family::host_only) return {.reason = std::string(method.name) + " works on host memory only"};
  if (options.buffers == Buffers::host) return {.reason = "host buffers were asked for"};

  const bool demanded = options.buffers == Buffers::device;
  const Claim claim = agreed_claim(comm);
  const Evidence of_claim = claim.answer == Answer::unknown ? Evidence::none : Evidence::query;
  if (claim.answer == Answer::no && !demanded) return {false, of_claim, claim.source};
  if (!options.trial) {
    return {demanded || claim.answer == Answer::yes, of_claim, claim.source + ", and the trial is off"};
  }

  const TrialResult trial = agreed_trial(comm, method);
  if (trial.outcome == Outcome::works) return {true, Evidence::self, "a trial in a child process passed"};
  if (trial.outcome == Outcome::failed) return {false, Evidence::self, trial.reason};
  return {demanded, of_claim, trial.reason + (demanded ? "" : "; `halox doctor` can test it between ranks")};
}

class FirstTransferNotice {
 public:
  explicit FirstTransferNotice(const Options& options) : tell_(options.on_first_device_transfer) {
    if (tell_) tell_(true);
  }
  FirstTransferNotice(const FirstTransferNotice&) = delete;
  FirstTransferNotice& operator=(const FirstTransferNotice&) = delete;
  ~FirstTransferNotice() {
    if (tell_) tell_(false);
  }

 private:
  const std::function<void(bool)>& tell_;
};

/// Empty if it went well on all ranks.
template <class Owned>
std::string fault_of_first_exchange(Owned& method, MethodSetup setup) {
  // A rank that meets an error leaves its neighbours waiting, so the time limit is what brings them to the vote.
  setup.poller.seconds = std::min(setup.poller.seconds, first_exchange_seconds);
  std::string fault;
  try {
    if (!transfers_are_right(method, setup)) {
      fault = std::string(delivered_wrong_bytes) + " to rank " + std::to_string(rank_in(setup.comm));
    }
  } catch (const MpiError& error) {
    fault = std::string("failed (") + error.what() + ")";
  } catch (const DeviceError& error) {
    if (std::is_same_v<Owned, OwnedMethod>) throw;  // MPI's methods leave the GPU to halox, so it is not their fault.
    fault = std::string("failed (") + error.what() + ")";
  } catch (const TimeoutError& error) {
    fault = std::string("did not finish (") + error.what() + ")";
  }
  method.get_deleter().mid_exchange = on_any(setup.comm, method.get_deleter().mid_exchange);
  fault = first_nonempty(setup.comm, fault);
  return fault.empty() ? "" : "the first exchange of device memory " + fault;
}

/// Step 3. Returns null, and changes the verdict, if the method does not work on device memory after all.
OwnedMethod make_on_device(const MethodInfo& info, const MethodSetup& setup, const Options& options, Verdict& verdict) {
  const FirstTransferNotice notice(options);
  const bool has_neighbors = on_any(setup.comm, !setup.messages.links.empty());
  OwnedMethod method;
  try {
    method = make_method(info, setup);
  } catch (const NotOffered& error) {
    throw cannot_run<NotOffered>(info, error.what());
  } catch (const UnavailableError& error) {
    verdict = {false, has_neighbors ? Evidence::neighbors : verdict.evidence,
               error.what() + std::string(" on device memory")};
    return nullptr;
  }
  if (!has_neighbors) return method;

  const std::string fault = fault_of_first_exchange(method, setup);
  if (!fault.empty()) {
    verdict = {false, Evidence::neighbors, fault};
    return nullptr;
  }
  verdict = {true, Evidence::neighbors, std::string(check_passed)};
  return method;
}

OwnedMethod make_named(const MethodInfo& info, MethodSetup setup, const Options& options, Path& path) {
  const std::string name(info.name);
  const Vendor vendor = vendor_of(mpi_library());
  Verdict verdict = verdict_before_use(setup.comm, info, options);
  OwnedMethod method = verdict.use_device ? make_on_device(info, setup, options, verdict) : nullptr;
  path = {name, method ? Memory::device : Memory::host, verdict.evidence, verdict.reason};
  if (method) return method;

  if (options.buffers == Buffers::device) {
    std::string message = name + " cannot use device buffers: " + verdict.reason + ". Use host buffers";
    if (options.memory == Memory::device && info.family != Family::host_only) {
      message += "; or " +
                 (info.family == Family::sends ? advice_for_device_sends(vendor) : advice_for_device_windows(vendor));
    }
    throw UnavailableError(message);
  }
  try {
    setup.memory = Memory::host;
    return make_method(info, setup);
  } catch (const NotOffered& error) {
    throw cannot_run<NotOffered>(info, error.what());
  } catch (const UnavailableError& error) {
    throw cannot_run(info, error.what() + std::string(". Use p2p; or ") + advice_for_host_windows(vendor));
  }
}

/// Shared memory saves a copy and a handshake. For very large halos that no longer shows, while its two halves do.
bool shared_memory_suits(const MethodSetup& setup) {
  if (on_any(setup.comm, setup.messages.send_bytes > Index{8} << 20U)) return false;
  const std::vector<int> node_ranks = ranks_within(Communicator::node_of(setup.comm), setup.comm, setup.messages.links);
  return on_any(setup.comm, std::ranges::any_of(node_ranks, [](int rank) { return rank != MPI_UNDEFINED; }));
}

}  // namespace

OwnedMethod choose_method(const MethodSetup& setup, const Options& options, Path& path) {
  if (options.method != "auto") return make_named(method_named(options.method), setup, options, path);

  std::string why_not_shared;
  if (options.memory == Memory::host && options.buffers != Buffers::device && shared_memory_suits(setup)) {
    try {
      OwnedMethod method = make_method(method_named("shared"), setup);
      path = {"shared", Memory::host, Evidence::none, std::string(on_the_host)};
      return method;
    } catch (const UnavailableError& error) {
      why_not_shared = std::string(", and ") + error.what();
    }
  }
  OwnedMethod method = make_named(method_named("p2p"), setup, options, path);
  path.reason += why_not_shared;
  return method;
}

OwnedStreamMethod choose_stream_method(const MethodSetup& setup, const Options& options, Path& path) {
  const MethodInfo& info = method_named(options.method);
  if (options.memory == Memory::host) {
    throw cannot_run(info, "it moves GPU memory, and " + std::string(on_the_host) + "; use shared or p2p");
  }
  if (options.buffers == Buffers::host) {
    throw cannot_run(info, "it has no host buffers; leave buffers at auto, or use p2p");
  }
  OwnedStreamMethod method;
  try {
    method.reset(info.make_in_stream(setup).release());
  } catch (const NotOffered& error) {
    throw cannot_run<NotOffered>(info, error.what());
  } catch (const UnavailableError& error) {
    throw cannot_run(info, error.what());
  }
  const std::string fault = fault_of_first_exchange(method, setup);
  if (!fault.empty()) {
    method.reset();  // All ranks are here; while unwinding, it would be abandoned.
    throw cannot_run(info, fault + "; use p2p");
  }
  path = {options.method, Memory::device, Evidence::neighbors, std::string(check_passed)};
  if (on_all(setup.comm, setup.messages.links.empty())) {
    path = {options.method, Memory::device, Evidence::none, "no rank has a neighbour"};
  }
  return method;
}

}  // namespace halox::detail
