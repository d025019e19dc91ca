#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: python3
exec python3 -B tools/selftests/manual/links.py
