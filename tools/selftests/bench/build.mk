# SPDX-License-Identifier: GPL-2.0
$(O)/selftests/bench/counts.sh: | $(O)/bin/tickwheel-bench
$(O)/selftests/bench/jobs.sh: | $(O)/bin/tickwheel-bench-jobs $(O)/bin/tickwheel
