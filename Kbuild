# SPDX-License-Identifier: GPL-2.0
# TICKWHEEL_KUNIT=y adds the KUnit module; TICKWHEEL_GCOV=y counts lines in the real one.

tickwheel-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)

subdir-ccflags-y := -std=gnu11 -I$(src)/module -I$(src)/module/port -I$(src)/module/uapi -I$(obj)
subdir-ccflags-y += -DTICKWHEEL_VERSION='"$(tickwheel-version)"'

obj-m := module/
obj-$(if $(filter y,$(TICKWHEEL_KUNIT)),m) += kunit/

# probes.h has TW_HAVE_NAME for each module/port/probes/NAME.c that compiles for this kernel.
# probes.log has the compiler's reasons for the others.
tickwheel-probes := $(sort $(wildcard $(src)/module/port/probes/*.c))

quiet_cmd_probe = PROBE   $@
      cmd_probe = { echo '/* Linux $(KERNELRELEASE) */'; for probe in $(tickwheel-probes); do \
	! $(CC) $(filter-out -Wp$(comma)-M%,$(c_flags)) -S -o /dev/null $$probe || \
	echo "$(pound)define TW_HAVE_$$(basename $$probe .c | tr a-z A-Z)"; \
	done; } >$@ 2>$(@:.h=.log)

$(obj)/probes.h: $(tickwheel-probes) FORCE
	$(call if_changed,probe)

# "make clean" visits these too, but does not read the configuration.
ifdef CONFIG_MODULES
$(obj)/module $(obj)/kunit: $(obj)/probes.h
endif

targets += probes.h
clean-files += probes.log
