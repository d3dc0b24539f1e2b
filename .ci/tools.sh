# shellcheck shell=bash
# Installs what CI needs beyond what the tests do.
: "${tool_cache:?}" "${cuda_packages:?}"

# cuRAND's headers are for Clang, which includes one in every CUDA source.
install_cuda12() { conda_environment cuda12 cuda-version=12.6 "${cuda_packages[@]}" libcurand-dev; }

install_tools() {
  require_tools git:git jq:jq ninja:ninja-build shellcheck:shellcheck clang-format-22:clang-format-22 \
    clang-tidy-22:clang-tidy-22 ccache:ccache pkg-config:pkg-config
  install_for_tests
  install_for_long_tests
  want_packages libclang-rt-19-dev libhypre-dev libomp-19-dev libpetsc-real-dev
  pip install --quiet --disable-pip-version-check ruff==0.8.4 mypy==1.14.1 types-PyYAML
}
