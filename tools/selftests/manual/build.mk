# SPDX-License-Identifier: GPL-2.0

RECIPE_PAGES := $(O)/selftests/manual/recipes.md
SELFTEST_HELPERS += $(RECIPE_PAGES)

$(O)/selftests/manual/recipes.sh: | $(RECIPE_PAGES) $(O)/selftests/cli/common.sh
$(RECIPE_PAGES): README.md docs/jobs.md
	@mkdir -p $(@D)
	cat $^ >$@

$(O)/selftests/manual/operation.sh: | $(O)/selftests/cli/common.sh $(O)/bin/tickwheel
