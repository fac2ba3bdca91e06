# `make help` lists the targets. Each concern beyond compiling has its own file in mk/.

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
GENERATED := $(BUILD)/generated

# In include order: a folder includes only from those to its left, and bench only from base.
FOLDERS := base context tools feedback agent bench
# The agent loads libcurl and libgit2 when it first needs them (base/library.h).
AGENT_MODULES := libcjson glib-2.0 libpcre2-8 yaml-0.1
BENCH_MODULES := libcurl libcjson glib-2.0 libpcre2-8 libgit2 libmicrohttpd

# Expanded on first use, because `make deps` may have yet to install pkg-config.
MODULE_FLAGS = $(eval MODULE_FLAGS := $$(patsubst -I%,-isystem %,$$(shell \
	pkg-config --cflags $(AGENT_MODULES) $(BENCH_MODULES))))$(MODULE_FLAGS)

# Each shared library adds to the start-up time of every run, so those that few runs use are linked
# statically where the system has the archive. Files in mk/ add their names to STATIC_LIBRARIES.
STATIC_LIBRARIES := yaml
archive = $(filter /%,$(shell $(CC) -print-file-name=lib$(1:-l%=%).a))
linked = $(or $(if $(filter $(STATIC_LIBRARIES:%=-l%),$(1)),$(call archive,$(1))),$(1))
libraries = $(foreach flag,$(shell pkg-config --libs $(1)),$(call linked,$(flag))) -ldl -lm -pthread

SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -DSTAMINA_VERSION='"$(VERSION)"' -Wall -Wextra \
	-Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror) -include base/banned.h \
	-I. -I$(GENERATED) $(VENDOR_FLAGS) $(MODULE_FLAGS) $(CPPFLAGS)
LINK = $(CC) $(CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@

files_in = $(sort $(shell find $(1) -type f $(2) 2>/dev/null))
objects_in = $(patsubst %.c,$(BUILD)/%.o,$(call files_in,$(1),-name '*.c'))
AGENT_OBJECTS := $(call objects_in,base context tools feedback agent)
BENCH_OBJECTS := $(filter-out $(BUILD)/base/syntax/% $(BUILD)/base/front_matter.o,\
	$(call objects_in,base bench))

.PHONY: all run clean help FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: $(BUILD)/stamina $(BUILD)/stamina-bench ## build both programs

include mk/vendor.mk mk/generate.mk
include $(filter-out mk/vendor.mk mk/generate.mk,$(sort $(wildcard mk/*.mk)))

$(BUILD)/stamina: $(AGENT_OBJECTS) $(VENDOR_LIBRARY)
	$(LINK) $^ $(call libraries,$(AGENT_MODULES))

$(BUILD)/stamina-bench: $(BENCH_OBJECTS)
	$(LINK) $^ $(call libraries,$(BENCH_MODULES))

$(BUILD)/%.o: %.c | $(GENERATED_FILES) $(VENDOR_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

run: deps ## set up, build and start the agent; with no model at hand, show the demo first
	@$(MAKE) -s $(PARALLEL) all
	@if $(BUILD)/stamina doctor $(ARGS) >/dev/null 2>&1; then :; else $(MAKE) -s demo; fi
	@$(BUILD)/stamina $(ARGS)

clean: ## remove everything that was built or fetched
	rm -rf $(BUILD)

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(MAKEFILE_LIST) | awk -F'|' '{printf "%-20s %s\n", $$1, $$2}'

-include $(call files_in,$(addprefix $(BUILD)/,$(FOLDERS) tests),-name '*.d')
