# SPDX-License-Identifier: MIT
# The Python package. pip builds it by setup.py; these rules build it for the examples and tests.

PYTHON := /usr/bin/python3
PYTHON_DIR := tools/bindings/python
PYTHON_DIST := $(O)/python
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(PYTHON_DIR)/ext/*.c))
PYTHON_MODULES := $(patsubst $(PYTHON_DIR)/src/%,$(O)/examples/%,\
	$(wildcard $(PYTHON_DIR)/src/tickwheel/*.py))
PYTHON_TESTS := tools/selftests/bindings/python

.PHONY: python python-dist python-packages lint-python

# The package is built among the examples, which every test guest gets.
python: $(PYTHON_MODULES) $(O)/examples/tickwheel/_core.so ## build the Python package
examples: python

python-packages:
	@tools/vm/need python3 python3-dev

$(PYTHON_OBJECTS): | python-packages
$(PYTHON_OBJECTS): TW_CFLAGS += -fPIC -fvisibility=hidden -DNDEBUG -I$(PYTHON_INCLUDE)
$(PYTHON_OBJECTS): TW_CFLAGS += -U_GNU_SOURCE

$(O)/examples/tickwheel/_core.so: $(PYTHON_DIR)/ext/exports.map $(PYTHON_OBJECTS) $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -o $@ -Wl,--version-script=$^

$(O)/examples/tickwheel/%.py: $(PYTHON_DIR)/src/tickwheel/%.py
	install -Dm644 $< $@

python-dist: ## build the Python source package and wheel, in build/python
	@tools/vm/need python3-dev python3-build python3-setuptools python3-wheel
	@$(PYTHON_DIR)/dist $(PYTHON_DIST)

lint-python: ## check the Python package's style, types and compiler warnings
	@tools/vm/need flake8 mypy
	.ci/checkpatch $(wildcard $(PYTHON_DIR)/ext/*.[ch])
	$(MAKE) -s O=$(O)/lint/tools WERROR=1 python
	flake8 --max-line-length 100 --filename '*.py,*.pyi' $(PYTHON_DIR) $(PYTHON_TESTS)
	MYPYPATH=$(PYTHON_DIR)/src mypy --strict --no-error-summary --cache-dir $(O)/lint/mypy-python \
		--enable-incomplete-feature=Unpack \
		$(addprefix $(PYTHON_DIR)/,src bench examples setup.py) $(PYTHON_TESTS)
