# SPDX-License-Identifier: GPL-2.0
# TICKWHEEL_KUNIT=y adds the KUnit module; TICKWHEEL_GCOV=y counts lines in the real one.

tickwheel-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

subdir-ccflags-y := -std=gnu11 -I$(src)/module -I$(src)/module/uapi
subdir-ccflags-y += -DTICKWHEEL_VERSION='"$(tickwheel-version)"'

obj-m := module/
obj-$(if $(filter y,$(TICKWHEEL_KUNIT)),m) += kunit/
