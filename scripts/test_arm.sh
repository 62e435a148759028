#!/usr/bin/env bash
# Cross-builds for aarch64 and runs the unit, kernel and training tests under qemu-user. The Arm libraries are only
# unpacked into the build folder, so the system gets no second architecture.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/dependencies.sh
folder=$PWD/build-arm
root=$folder/root

install_packages "${BUILD_PACKAGES[@]}" catch2 python3 g++-aarch64-linux-gnu qemu-user
if [[ ! -d $root ]]; then
  mkdir -p "$folder"/apt/{lists/partial,packages}
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$folder/apt/lists"
    -o Dir::Cache="$folder/apt" -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  libraries=(libtbb-dev libhwy-dev libfmt-dev zlib1g-dev libbz2-dev liblzma-dev libzstd-dev libxxhash-dev
    libutf8proc-dev)
  # With all that they need, but for the C and C++ libraries, which come with the cross compiler.
  mapfile -t packages < <("${apt[@]}" -s --no-install-recommends install "${libraries[@]}" |
    awk '$1 == "Inst" && $2 !~ /^(libc6|libstdc|libgcc|linux-libc)/ {print $2}')
  (cd "$folder/apt/packages" && "${apt[@]}" download "${packages[@]}")
  for package in "$folder"/apt/packages/*.deb; do dpkg-deb -x "$package" "$root.partial"; done
  mv "$root.partial" "$root"
  # Some links name their library by its absolute path.
  find "$root" -type l -lname '/*' -exec sh -c 'ln -sf "$1$(readlink "$2")" "$2"' sh "$root" {} \;
fi

paths=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu
cmake -S . -B "$folder" -G Ninja --log-level=NOTICE -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_PREFIX_PATH="$root/usr" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$paths" \
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DSPARSEFIT_CUDA=OFF -DSPARSEFIT_TESTS=ON "$@"
cmake --build "$folder" --parallel "$(nproc)" --target cpu-tests sparsefit
emulate=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$paths")

echo "Functions for NEON: $(aarch64-linux-gnu-nm "$folder/sparsefit" | grep -c N_NEON)"
aarch64-linux-gnu-nm "$folder/sparsefit" | grep N_NEON >/dev/null
"${emulate[@]}" "$folder/cpu-tests"
"${emulate[@]}" "$folder/sparsefit" cv data/customers.csv --target churned --text comment --ignore id -o "$folder/model.json"
