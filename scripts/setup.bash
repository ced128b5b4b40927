# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, configures and builds. All that it prints
# goes to standard error.
#
#   GPUHOST_BUILD_DIR    the build folder (default: build/ in the checkout)
#   GPUHOST_CMAKE_FLAGS  more options for CMake, separated by spaces

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m -- "${GPUHOST_BUILD_DIR:-$root/build}")

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

has_program() { command -v "$1" >/dev/null; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ - &>/dev/null
}

has_archive() { [[ $("${CXX:-c++}" -print-file-name="$1") == /* ]]; }

# Whether a Debian package is installed, or what we want of it came some other way.
is_present() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] && return
  case $1 in
    g++) has_program c++ ;;
    ninja-build) has_program ninja ;;
    libboost-program-options-dev) has_archive libboost_program_options.a ;;
    libpcre2-dev) has_archive libpcre2-8.a ;;
    libutf8proc-dev) has_archive libutf8proc.a ;;
    libtomlplusplus-dev) has_header toml++/toml.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libfmt-dev) has_header fmt/format.h ;;
    doctest-dev) has_header doctest/doctest.h ;;
    *) has_program "$1" ;;
  esac 2>/dev/null
}

# need PACKAGE...
need() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package; do is_present "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi

  if has_program apt-get && has_program "${as_root[0]}"; then
    say "installing ${missing[*]}"
    # One broken source fails the update, though the packages may still be there to install.
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 </dev/null &&
      return
  fi
  say "cannot install ${missing[*]} (Debian's names); going on in case they are elsewhere"
}

need_build_packages() {
  need g++ cmake ninja-build libboost-program-options-dev libtomlplusplus-dev nlohmann-json3-dev \
    libfmt-dev libpcre2-dev libutf8proc-dev doctest-dev
  need_compiler_for_nvcc
}

# A toolkit refuses any GCC that is newer than itself, as CUDA 12.2 does Ubuntu 24.04's.
need_compiler_for_nvcc() {
  local nvcc refusal
  [[ -z ${CUDAHOSTCXX:-} ]] || return 0
  nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin \
    command -v "${CUDACXX:-nvcc}") || return 0
  refusal=$("$nvcc" -E -x cu /dev/null 2>&1 >/dev/null) || true
  [[ $refusal =~ gcc\ versions\ later\ than\ ([0-9]+) ]] || return 0
  export CUDAHOSTCXX=g++-${BASH_REMATCH[1]}
  need "$CUDAHOSTCXX"
}

configure() {
  local flags
  read -ra flags <<<"-DGPUHOST_PORTABLE=OFF ${GPUHOST_CMAKE_FLAGS:-}"
  # A folder that plain CMake configured keeps its generator.
  if [[ ! -f $build/CMakeCache.txt ]] && has_program ninja; then flags+=(-G Ninja); fi
  cmake -S "$root" -B "$build" --log-level=NOTICE "${flags[@]}" "$@" >&2 </dev/null
}

# build_targets TARGET... -- CMAKE_OPTION... Scripts started together take turns.
build_targets() {
  local targets=()
  while [[ $1 != -- ]]; do targets+=("$1") && shift; done
  mkdir -p -- "$build"
  {
    flock 9 || true # some network file systems have no locks
    configure "${@:2}"
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
      --target "${targets[@]}" >&2 </dev/null
  } 9>"$build/.lock"
}
