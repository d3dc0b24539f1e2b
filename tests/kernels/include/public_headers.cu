#include "kernels/runtime/cuda/runtime.cuh"
#include "tests/kernels/include/public_headers.cuh"

namespace halox::tests {
namespace {

struct AnswerArguments {
  HeaderQuestion question;
  HeaderAnswers* answers;
};

__global__ void write_answers(const AnswerArguments arguments) { *arguments.answers = answer(arguments.question); }

}  // namespace

HeaderAnswers answer_on_gpu(const HeaderQuestion& question) {
  HeaderAnswers answers{};
  const kernels::Buffer on_gpu = kernels::allocate_uninitialized(sizeof answers);
  kernels::launch(write_answers, 1, dim3(1), nullptr, {question, reinterpret_cast<HeaderAnswers*>(on_gpu.get())});
  kernels::check(cudaMemcpy(answers.data(), on_gpu.get(), sizeof answers, cudaMemcpyDeviceToHost), "cudaMemcpy");
  return answers;
}

}  // namespace halox::tests
