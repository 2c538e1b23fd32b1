# shellcheck shell=bash
# Sourced by the other scripts. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_packages NAME...: installs the Debian packages that are missing, and says so.
install_packages() {
	local -a missing=() as_root=()
	local name
	for name; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
			missing+=("$name")
	done
	((${#missing[@]})) || return 0
	echo "Installing missing packages: ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq >&2
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qqy --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# install_listed FILE...: the same, for files that list one package a line.
install_listed() {
	local -a names
	mapfile -t names < <(grep -hvE '^(#|$)' "$@" | sort -u)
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
test_cache=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof-tests

# install_conda NAME SPEC...: installs conda-forge packages in $test_cache/NAME, unless it is there.
install_conda() {
	local prefix=$test_cache/$1
	shift
	[[ ! -f $prefix/.complete ]] || return 0
	echo "Installing from conda-forge: $*" >&2
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 </dev/null
	touch "$prefix/.complete"
}
