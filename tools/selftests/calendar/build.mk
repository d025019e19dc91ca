# SPDX-License-Identifier: GPL-2.0

# This test counts how often the cache goes to the file system, moves its clock, and
# replaces a file just before it is opened.
$(O)/selftests/calendar/cache: LDLIBS += \
	-Wl,--wrap=twl_zoneinfo_load,--wrap=twl_zoneinfo_is_current,--wrap=twl_local_zone_name \
	-Wl,--wrap=clock_gettime,--wrap=open64

$(O)/selftests/calendar/next.sh: | $(O)/selftests/cli/common.sh
$(O)/selftests/calendar/next.sh $(O)/selftests/calendar/cost.sh: | $(O)/bin/tickwheel
