#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# CPython's own tests of timers, timeouts and wait_for(), on the Python package's loop.

built=$(dirname "$0")/..
TW_HOME=local PYTHONPATH=$built/../examples exec /usr/bin/python3 -B "$built/bindings/python/cpython.py"
