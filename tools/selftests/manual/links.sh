#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# needs: python3
exec python3 -B tools/selftests/host/links.py
