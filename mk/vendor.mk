# tree-sitter and its grammars: fetched from their makers' npm packages, checked against
# mk/vendor.sha256, and linked statically. Debian's runtime is too old for current grammars.

VENDOR ?= $(if $(wildcard vendor/unpacked),vendor,build/vendor)
VENDOR_SOURCES := $(VENDOR)/unpacked
VENDOR_LIBRARY := $(VENDOR)/libtree-sitter.a
VENDOR_RUNTIME := $(VENDOR)/tree-sitter/vendor/tree-sitter/lib
VENDOR_FLAGS := -isystem $(VENDOR_RUNTIME)/include

GRAMMARS := $(addprefix $(VENDOR)/tree-sitter-,bash c go javascript python rust \
	typescript/typescript typescript/tsx)
SCANNERS := $(filter-out %-c %-go,$(GRAMMARS))
VENDOR_OBJECTS := $(VENDOR_RUNTIME)/src/lib.o $(GRAMMARS:=/src/parser.o) $(SCANNERS:=/src/scanner.o)

$(VENDOR_SOURCES):
	scripts/fetch-vendor mk/vendor.sha256 $(VENDOR)
	touch $@

$(VENDOR_LIBRARY): $(VENDOR_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

# The bash scanner hands whole code points to isdigit, which indexes a table with them.
$(VENDOR)/tree-sitter-bash/src/scanner.o: VENDOR_FIX := -include mk/isdigit.h

$(VENDOR_OBJECTS): $(VENDOR_SOURCES)
	$(CC) -std=gnu11 -O2 -w $(VENDOR_FIX) -I$(@D) $(VENDOR_FLAGS) -c -o $@ $(@:.o=.c)
