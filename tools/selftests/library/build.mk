# SPDX-License-Identifier: GPL-2.0
# Rules for the files that musl.sh builds with.

.PHONY: musl-packages
musl-packages:
	@tools/vm/need musl-tools

$(O)/selftests/library/musl.sh: | $(O)/musl/root/lib/libcmocka.a
$(O)/musl/root/lib/libcmocka.a: | musl-packages
	tools/vm/musl-root $(O)/musl/root
