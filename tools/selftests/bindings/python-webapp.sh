#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: python3-pytest
# An ordinary user with only the package and the command runs the web example's test, and those of
# the pytest fixtures. python-webapp-module.sh runs the same example on the module.

here=$(realpath "$(dirname "$0")")
# shellcheck source=tools/selftests/support/tap.sh
. "$here/../support/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# That user may be unable to read the checkout, and so gets copies.
cp -R "$here/../../examples/tickwheel" tools/bindings/python/examples/webapp \
	tools/selftests/bindings/python/fixtures.py "$work"
install -Dt "$work/bin" "$here/../../bin/tickwheel"
as_user=()
if [ "$(id -u)" = 0 ]; then
	chown -R 65534:65534 "$work"
	as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
cd "$work" || exit

passes() {
	"${as_user[@]}" env -i PATH="$work/bin:/usr/bin" PYTHONPATH="$work" \
		PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 timeout 120 /usr/bin/python3 -m pytest -q -W error \
		-p tickwheel.pytest_plugin --basetemp "$work/tmp" "$1"
}

check 'the web example passes its test on a served directory' passes webapp
check 'the fixtures pass their tests' passes fixtures.py
finish
