#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: python3-nest-asyncio
# The Python package's loop under nest_asyncio, which notebooks use.

built=$(dirname "$0")/..
TW_HOME=local PYTHONPATH=$built/../examples exec /usr/bin/python3 -B "$built/bindings/python/tap.py" nested
