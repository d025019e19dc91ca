#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: local served stock
# usage: python.sh [MODULE[.CLASS[.TEST]]...]
#
# The Python package's own tests: on the module, or with TW_HOME=local inside the process. With
# TW_HOME=served, those of jobs run in $TICKWHEEL_DIR.

[ "${TW_HOME:-}" != served ] || [ $# != 0 ] ||
	set -- test_jobs test_jobs_async test_files test_server test_schedules test_operation

here=$(realpath "$(dirname "$0")")
export PYTHONHOME="$here/python/stdlib" PYTHONDONTWRITEBYTECODE=1
export PYTHONPATH="$PYTHONHOME:$here/python:$here/../../examples"
exec /usr/bin/python3 -S -W error "$here/python/tap.py" "$@"
