#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The Rust crate as a user meets it: as a dependency outside the checkout, and in its documentation.
# needs: git cargo rustc librust-autocfg-dev librust-cc-dev librust-tokio-dev librust-tokio-util-dev

set -o pipefail
# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

crate=$PWD/tools/bindings/rust
cargo=$crate/cargo
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
work=$(mktemp -d)
unpacked=$work/tickwheel-$version
trap 'rm -rf "$work"' EXIT

# enter_project SOURCE FILE: make FILE a project that gets the crate from SOURCE, and go there.
enter_project() {
	cd "$(mktemp -d -p "$work")" && install -D "$2" src/main.rs && cat >Cargo.toml <<-EOF
		[package]
		name = "outside"
		version = "0.0.0"
		edition = "2021"

		[dependencies]
		tickwheel = { $1, version = "=$version", features = ["tokio"] }
		tokio = { version = "1", features = ["macros", "rt-multi-thread", "test-util"] }
	EOF
}

# run_example SOURCE CRATE
run_example() {
	enter_project "$1" "$2/examples/sessions.rs" &&
		"$cargo" run --quiet | sed 's/^backend: kernel$/backend: local/' |
		diff - <(printf '%s\n' 'backend: local' 'the brisk client said goodbye' \
			'the stalled client was idle for 500ms')
}

the_example_runs_from_the_package() {
	MAKEFLAGS='' TICKWHEEL_NO_INSTALL=1 make -s O="$TICKWHEEL_BUILD" rust-dist &&
		tar -xf "$TICKWHEEL_BUILD/rust/tickwheel-$version.crate" -C "$work" &&
		run_example "path = '$unpacked'" "$unpacked"
}

# This makes a repository of its own, so that changes not yet committed are tested too.
the_example_runs_from_a_git_url() {
	local tree=$work/repository

	tools/packaging/dist "$version" "$work/tree.tar.gz" && git init -q "$tree" &&
		tar -xf "$work/tree.tar.gz" -C "$tree" --strip-components 1 &&
		git -C "$tree" add . &&
		git -C "$tree" -c user.name=test -c user.email=test@localhost commit -qm tree &&
		run_example "git = 'file://$tree'" "$tree/tools/bindings/rust"
}

the_examples_in_the_documentation_run() {
	(cd "$crate" && "$cargo" test --doc --features tokio -- --test-threads 2) |
		awk '{ print } /^test result: ok\. [1-9]/ { ran = 1 } END { exit !ran }'
}

# This depends on the unpacked package, so that the first case's build of the crate is reused.
a_paused_tokio_leaves_our_clock_alone() {
	enter_project "path = '$unpacked'" "$crate/tests/outside/pause.rs" && "$cargo" run --quiet
}

# check_with_new_tools FILE: check FILE with the user's own compiler, and with a copy of Debian's
# tokio that deprecates what tokio 1.53.3 does.
check_with_new_tools() {
	local tokio=$work/tokio

	if [ ! -d "$tokio" ]; then
		cp -r /usr/share/cargo/registry/tokio-1.*[0-9] "$tokio" &&
			sed -i -E 's/^    pub fn (new|with_interest)\(/#[deprecated] &/' \
				"$tokio/src/io/async_fd.rs" &&
			grep -q '#.deprecated. .*with_interest' "$tokio/src/io/async_fd.rs" || return
	fi
	enter_project "path = '$crate'" "$1" &&
		echo "[patch.crates-io.tokio]"$'\n'"path = '$tokio'" >>Cargo.toml &&
		RUSTC=$rustc "$cargo" check --quiet --message-format short 2>&1
}

a_new_tokio_gives_no_warning() {
	check_with_new_tools "$crate/examples/sessions.rs" |
		awk '{ print } /bindings.rust.* deprecated/ { found = 1 } END { exit found }'
}

rustc=$(rustc --print sysroot || echo /usr)/bin/rustc

cases the_example_runs_from_{the_package,a_git_url} the_examples_in_the_documentation_run \
	a_paused_tokio_leaves_our_clock_alone a_new_tokio_gives_no_warning
if [ "$("$rustc" --version | cut -d. -f2)" -ge 64 ]; then
	check a_timeout_takes_into_future check_with_new_tools "$crate/tests/outside/into_future.rs"
else
	skip a_timeout_takes_into_future 'needs Rust 1.64'
fi
finish
