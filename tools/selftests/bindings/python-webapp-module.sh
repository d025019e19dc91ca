#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: stock slow
# The web example and its test, as python-webapp.sh runs them, but on the module and with no server.

here=$(realpath "$(dirname "$0")")
# shellcheck source=tools/selftests/support/tap.sh
. "$here/../support/tap.sh"

export PYTHONHOME="$here/webapp/stdlib" PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
export PYTHONPATH="$PYTHONHOME:$here/../../examples"

work=$(mktemp -d)
mkdir "$work/wheels"
mount -t tickwheel -o journal none "$work/wheels" || exit
tickwheel journal "$work/wheels" "$work/store" &
writer=$!
trap 'kill $writer; wait $writer; umount "$work/wheels"; rm -rf "$work"' EXIT

# The command is not on this PATH, so the fixture could not start a server.
check 'the web example passes its test on the module' timeout 300 env PATH=/nowhere \
	/usr/bin/python3 -m pytest -q -W error -p tickwheel.pytest_plugin -p no:cacheprovider \
	--tickwheel-mount="$work/wheels" "$here/webapp/test_app.py"
expect 'the fixture leaves the mount empty' '' "$(ls "$work/wheels")"
finish
