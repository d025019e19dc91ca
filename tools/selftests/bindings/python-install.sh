#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# The Python package installs outside the checkout with no network, and then runs its example.
# needs: git python3-build python3-dev python3-pip python3-pytest python3-setuptools
# needs: python3-venv python3-wheel

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
set -o pipefail

top=$PWD
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
unset PYTHONPATH PYTHONHOME "${!GIT_@}"
# Optimising would take most of the time, and python.sh tests an optimised build.
export CFLAGS='-O0 -g0'

# install_into ENVIRONMENT REQUIREMENT; pip and setuptools are the system's.
install_into() {
	/usr/bin/python3 -m venv --without-pip --system-site-packages "$1" &&
		"$1/bin/python" -m pip --isolated install --quiet --no-index --no-cache-dir \
			--no-build-isolation --ignore-installed "$2"
}

# works ENVIRONMENT EXAMPLE
works() {
	"$1/bin/python" "$2" --home local |
		diff - <(printf '%s\n' 'home: local' 'server: hello' 'server: idle for 0.5 s') || return
	"$1/bin/python" - "$version" <<-'END' || return
		import importlib.metadata, pathlib, sys
		import tickwheel

		package = pathlib.Path(tickwheel.__file__).parent
		assert package.is_relative_to(sys.prefix), package
		assert tickwheel.__version__ == importlib.metadata.version("tickwheel") == sys.argv[1]
		[plugin] = importlib.metadata.distribution("tickwheel").entry_points
		assert plugin.group == "pytest11" and plugin.load().tickwheel_dir
		assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
	END
	nm -D --defined-only --format=just-symbols "$1"/lib/*/site-packages/tickwheel/_core*.so |
		diff - <(echo PyInit__core)
}

# The wheel is built from the source package, so this tests both.
the_example_runs_from_a_built_package() {
	"$top/tools/bindings/python/dist" dist &&
		tar -xf "dist/tickwheel-$version.tar.gz" &&
		install_into built dist/*.whl &&
		works built "tickwheel-$version/examples/echo.py"
}

# This makes a repository of its own, because the tree may have changes, or no history at all.
the_example_runs_from_a_git_url() {
	(cd "$top" && tools/packaging/dist "$version" "$work/tree.tar.gz")
	mkdir repository
	tar -xf tree.tar.gz -C repository --strip-components 1
	git -C repository init -q
	git -C repository add .
	git -C repository -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm tree
	install_into cloned "git+file://$work/repository#subdirectory=tools/bindings/python" &&
		works cloned repository/tools/bindings/python/examples/echo.py
}

cases the_example_runs_from_{a_built_package,a_git_url}
finish
