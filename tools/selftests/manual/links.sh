#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# needs: python3
# This script runs links.py, which checks the links in the Markdown pages.
exec python3 -B tools/selftests/manual/links.py
