# shellcheck shell=bash
# Installs what is missing on Debian. The other scripts source it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# A C and a C++ compiler (meshopt), the Vulkan loader, Mesa's drivers with its software one, and what a window loads.
# shellcheck disable=SC2034
viewer_packages=(build-essential ca-certificates curl libvulkan1 mesa-vulkan-drivers libopenxr-loader1
  libwayland-client0 libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0)

# One set of features for every build, so that nothing is compiled twice.
# shellcheck disable=SC2034
everything=(--workspace --locked --features 'steadyframe/scripts,steadyframe/physics-example,steadyframe/ar,steadyframe/deformer')

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. It needs the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # Standard output is kept for the program's summary.
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >&2
}

need_rust() {
  local least have
  least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  [[ -d ${CARGO_HOME:-$HOME/.cargo}/bin ]] && PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  have=$(rustc -V 2>/dev/null | cut -d' ' -f2) || true
  [[ -n $have ]] && printf '%s\n' "$least" "$have" | sort -CV && return
  echo "Installing Rust $least" >&2
  if ! command -v rustup >/dev/null; then
    curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  fi
  rustup toolchain install "$least" --profile minimal --component clippy,rustfmt >&2
  export RUSTUP_TOOLCHAIN=$least
}
