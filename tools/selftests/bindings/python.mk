# SPDX-License-Identifier: GPL-2.0
# The Python tests, and as much of the standard library as they need in a guest.

PYTHON_SUITE := $(O)/selftests/bindings/python
PYTHON_SUITE_SOURCES := $(wildcard tools/selftests/bindings/python/*.py) \
	$(wildcard tools/bindings/python/examples/*.py)
SELFTEST_HELPERS += $(PYTHON_SUITE)/tap.py

# The guest gets the system's interpreter, so the modules must be that one's.
$(PYTHON_SUITE)/tap.py: $(PYTHON_SUITE_SOURCES) $(wildcard tools/bindings/python/src/*/*.py) | python
	rm -rf $(@D)
	install -Dt $(@D) $(PYTHON_SUITE_SOURCES)
	PYTHONPATH=$(O)/examples $(PYTHON) -BS $(@D)/bundle.py $(@D)/stdlib \
		tap $(basename $(notdir $(filter tools/selftests/bindings/python/test_%,$^)))

$(addprefix $(PYTHON_SUITE),.sh -cpython.sh -nested.sh): | $(PYTHON_SUITE)/tap.py

# The example's own test runs in a guest too, so it brings pytest along.
PYTHON_WEBAPP := $(O)/selftests/bindings/webapp

$(PYTHON_WEBAPP)/app.py: $(wildcard tools/bindings/python/examples/webapp/*.py) \
		tools/selftests/bindings/python/bundle.py \
		$(wildcard tools/bindings/python/src/*/*.py) | python
	@tools/vm/need python3-pytest
	rm -rf $(@D)
	PYTHONPATH=$(O)/examples:$(<D):/usr/lib/python3/dist-packages $(PYTHON) -BS \
		tools/selftests/bindings/python/bundle.py $(@D)/stdlib \
		pytest pytest.__main__ tickwheel.pytest_plugin app test_app site runpy pdb
	install -t $(@D) $(wildcard $(<D)/*.py)

$(O)/selftests/bindings/python-webapp-module.sh: | $(PYTHON_WEBAPP)/app.py

# The package's name has the interpreter's version in it, so a "needs:" line cannot give it.
.PHONY: python-testsuite
python-testsuite: python-packages
	@tools/vm/need "lib$$(basename "$$(realpath $(PYTHON))")-testsuite"

$(O)/selftests/bindings/python-cpython.sh: | python-testsuite
