#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The Rust crate as a user meets it: as a dependency outside the checkout, and in its documentation.
# needs: git cargo rustc librust-cc-dev librust-tokio-dev librust-tokio-util-dev

set -o pipefail

cargo=$PWD/tools/bindings/rust/cargo
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# run_example SOURCE CRATE: make the example in CRATE a project that gets the crate from SOURCE.
run_example() {
	local project

	project=$(mktemp -d -p "$work")
	install -D "$2/examples/sessions.rs" "$project/src/main.rs"
	cat >"$project/Cargo.toml" <<-EOF
		[package]
		name = "sessions"
		version = "0.0.0"
		edition = "2021"

		[dependencies]
		tickwheel = { $1, version = "=$version", features = ["tokio"] }
		tokio = { version = "1", features = ["macros", "rt-multi-thread", "sync"] }
	EOF
	(cd "$project" && "$cargo" run --quiet) | sed 's/^home: kernel$/home: local/' |
		diff - <(printf '%s\n' 'home: local' 'the brisk client said goodbye' \
			'the stalled client was idle for 500ms')
}

the_example_runs_from_the_package() {
	local crate=$work/tickwheel-$version

	MAKEFLAGS='' TICKWHEEL_NO_INSTALL=1 make -s O="$TICKWHEEL_BUILD" rust-dist &&
		tar -xf "$TICKWHEEL_BUILD/rust/tickwheel-$version.crate" -C "$work" &&
		run_example "path = '$crate'" "$crate"
}

# From a repository of its own, so that changes not yet committed are tested too.
the_example_runs_from_a_git_url() {
	local tree=$work/repository

	tools/packaging/dist "$version" "$work/tree.tar.gz" && git init -q "$tree" &&
		tar -xf "$work/tree.tar.gz" -C "$tree" --strip-components 1 &&
		git -C "$tree" add . &&
		git -C "$tree" -c user.name=test -c user.email=test@localhost commit -qm tree &&
		run_example "git = 'file://$tree'" "$tree/tools/bindings/rust"
}

the_examples_in_the_documentation_run() {
	(cd tools/bindings/rust && "$cargo" test --doc --features tokio -- --test-threads 2) |
		awk '{ print } /^test result: ok\. [1-9]/ { ran = 1 } END { exit !ran }'
}

number=0 failures=0
echo 1..3
for case in the_example_runs_from_{the_package,a_git_url} the_examples_in_the_documentation_run; do
	if output=$("$case" 2>&1); then
		echo "ok $((++number)) - $case"
	else
		echo "not ok $((++number)) - $case"
		echo "# ${output//$'\n'/$'\n# '}"
		failures=$((failures + 1))
	fi
done
[ "$failures" = 0 ]
