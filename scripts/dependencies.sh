# shellcheck shell=bash
# Sourced by the other scripts, from the project's root: installs what is missing, and builds.

# shellcheck disable=SC2034  # used by the scripts that source this
BUILD_PACKAGES=(g++ cmake ninja-build libcli11-dev libfmt-dev libtbb-dev nlohmann-json3-dev
  libfast-float-dev libhwy-dev libeigen3-dev zlib1g-dev libbz2-dev liblzma-dev libzstd-dev libxxhash-dev
  libutf8proc-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(catch2 zstd liblinear-tools time python3-dev postgresql)

# Installs the Debian packages that are missing, with sudo only if we are not root.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt here, so these must be present already: $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Makes .venv hold the packages of a requirements file.
install_python_packages() {
  local stamp
  stamp=.venv/$(basename "$1").installed
  cat scripts/requirements/*.txt | cmp -s - "$stamp" && return
  if [[ ! -x .venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv ca-certificates
    python3 -m venv .venv
  fi
  .venv/bin/pip install --quiet --no-compile --disable-pip-version-check -r "$1" >&2
  cat scripts/requirements/*.txt >"$stamp"
}

# Usage: build FOLDER [CMAKE OPTIONS]. A folder that is configured already keeps its generator.
build() {
  local folder=$1 generator=()
  shift
  [[ -e $folder/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
  cmake -S . -B "$folder" "${generator[@]}" --log-level=NOTICE "$@" >&2
  cmake --build "$folder" --parallel "$(nproc)" >&2
}
