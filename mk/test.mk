# Tests: a cmocka program for each tests/unit/**/test_*.c, then the end-to-end suite.
# ONLY='tests/unit/base/%' narrows the first, and K=WORD the second.

ONLY ?= %
UNIT_SOURCES := $(call files_in,tests/unit,-name 'test_*.c')
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter $(ONLY),$(UNIT_SOURCES)))
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call files_in,tests/unit,-name '*.c' ! -name 'test_*'))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: test check unit e2e sanitize
test: test-deps ## set up, build and run all tests
	@$(MAKE) -s $(PARALLEL) check

check: unit
	@$(MAKE) -s e2e

sanitize: test-deps ## the same tests under ASan and UBSan
	@G_SLICE=always-malloc $(MAKE) -s $(PARALLEL) BUILD=$(BUILD)/sanitize \
		CFLAGS='-O0 -g1 $(SANITIZERS)' $(or $(GOAL),check)

unit: $(UNIT_PROGRAMS:=.run)

e2e: all
	STAMINA_BUILD=$(abspath $(BUILD)) python3 -B tests/run.py $(K)

$(BUILD)/tests/%.run: $(BUILD)/tests/% FORCE | all
	@STAMINA_BUILD=$(abspath $(BUILD)) $< >$<.log 2>&1 || { cat $<.log; echo "FAILED: $*"; exit 1; }
	@echo "$$(grep PASSED $<.log | tail -n 1) $*"

# An archive, so that each test program takes only what it uses.
$(BUILD)/everything.a: $(filter-out %/main.o,$(sort $(AGENT_OBJECTS) $(BENCH_OBJECTS))) $(SUPPORT_OBJECTS)
	rm -f $@ && $(AR) rcsT $@ $^

$(UNIT_PROGRAMS): %: %.o $(BUILD)/everything.a $(VENDOR_LIBRARY)
	$(LINK) $^ $(call libraries,$(AGENT_MODULES) $(BENCH_MODULES) cmocka)
