# shellcheck shell=bash
# What the scripts share. Sourcing it enters the checkout.

cd -P "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# shellcheck disable=SC2034
{
  build_packages=(ninja-build pkgconf tzdata sqlite3 libboost1.81-dev libcctz-dev libcli11-dev libfmt-dev
    libcurl4-openssl-dev libmariadb-dev libpq-dev libspdlog-dev libsqlite3-dev libssl-dev libsystemd-dev
    libyaml-cpp-dev nlohmann-json3-dev)
  test_packages=(libgmock-dev libgtest-dev librapidcheck-dev systemd bsdutils fish mandoc zsh)
}

fail() {
  echo "$0: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "installing packages needs root or sudo: $*"
  fi
}

installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Calls apt only if something is missing.
install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "$0: there is no apt here; assuming the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq || echo "$0: going on with the package lists at hand" >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# The -core packages hold MariaDB's programs alone. PostgreSQL has no such package, so it is told to make no instance.
install_servers() (
  local setting=/etc/postgresql-common/createcluster.d/daysync-test.conf
  if command -v apt-get >/dev/null && ! compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null; then
    trap 'as_root rm -f "$setting"' EXIT
    as_root install -D -m 644 /dev/stdin "$setting" <<<'create_main_cluster = false'
    install_packages postgresql
  fi
  install_packages mariadb-server-core mariadb-client-core
)

# configure FOLDER [CMAKE_OPTION...]. A folder that is already configured keeps its generator and build type.
# Compiling each folder as one unit takes a third of the time.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S . -B "$@" -DCMAKE_UNITY_BUILD=ON --log-level=WARNING
}

# Takes the same arguments.
build() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)"
}
