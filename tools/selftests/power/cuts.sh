#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: boots
# needs: python3 e2fsprogs
# This script hands a guest to cuts.py, which cuts its power TW_CUTS times.

export TW_CUTS="${TW_CUTS:-6}" PYTHONDONTWRITEBYTECODE=1
mkdir -p "$TICKWHEEL_BUILD/logs"
# Full preemption lets the threads of one CPU interleave anywhere.
exec tools/vm/run --via tools/selftests/power/cuts.py --bare -c 1 -m 256M \
	-t $((600 + TW_CUTS * 60)) --append 'preempt=full mitigations=off' --driver virtio_blk \
	--add "$(dirname "$0")/load:/bin/load" --log "$TICKWHEEL_BUILD/logs/6.12-power.dmesg" -- load
