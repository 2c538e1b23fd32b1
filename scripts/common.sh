# shellcheck shell=bash
# Sourced by the other scripts. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qqy --no-install-recommends "$@" >&2 </dev/null
}

# Left alone, its package makes a cluster, and starts a server on it at every boot.
install_postgresql() (
	setting=/etc/postgresql-common/createcluster.d/wallprof.conf
	trap 'as_root rm -f "$setting"' EXIT
	as_root install -Dm644 /dev/null "$setting"
	echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
	apt_install postgresql
)

# install_packages NAME...: installs the Debian packages that are missing, and says so.
install_packages() {
	local -a missing=()
	local name
	for name; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
			missing+=("$name")
	done
	((${#missing[@]})) || return 0
	echo "Installing missing packages: ${missing[*]}" >&2
	as_root apt-get update -qq >&2
	[[ " ${missing[*]} " != *" postgresql "* ]] || install_postgresql
	apt_install "${missing[@]}"
}

# install_listed FILE...: the same, for files that list one package a line. A line such as
# "gcc-multilib [amd64]" counts only on that architecture.
install_listed() {
	local -a names
	mapfile -t names < <(sed "s/ \[$(dpkg --print-architecture)\]$//; /^#/d; /^$/d; /\]$/d" "$@" |
		sort -u)
	install_packages "${names[@]}"
}

# build DIR [MESON_OPTION...]: configures DIR the first time, and builds it. Silent unless it fails.
build() {
	local dir=$1 log
	shift
	if [[ ! -f $dir/build.ninja ]]; then
		echo "Building in ${dir#"$root"/}" >&2
		log=$(meson setup "$dir" "$root" "$@" 2>&1) || { echo "$log" >&2 && return 1; }
	fi
	log=$(ninja -C "$dir" 2>&1) || { echo "$log" >&2 && return 1; }
}

# Where tests keep runtimes that Debian lacks. Clones share it.
test_cache=${XDG_CACHE_HOME:-~/.cache}/wallprof-tests

# install_conda NAME SPEC...: installs conda-forge packages in $test_cache/NAME, unless it is there.
install_conda() {
	local prefix=$test_cache/$1
	shift
	[[ ! -f $prefix/.complete ]] || return 0
	command -v micromamba >/dev/null || {
		echo "Cannot install $* from conda-forge: micromamba is not on PATH" >&2
		return 1
	}
	echo "Installing from conda-forge: $*" >&2
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 </dev/null
	touch "$prefix/.complete"
}

# Whether to install further versions of the runtimes. Tests of those that are missing are skipped.
wants_more_runtimes() {
	[[ ${CI:-} == true ]] && command -v micromamba >/dev/null
}

# Not in a `packages` file, because other builds of Node bring their own and conflict with Debian's.
install_npm() {
	command -v npm >/dev/null || install_packages npm
}
