# libFuzzer targets, one for each tests/fuzz/NAME.c, run one after the other. Each starts from the
# lines of tests/fuzz/NAME.seeds. Corpora and findings stay in build/fuzz/.

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300

.PHONY: fuzz fuzz-all
fuzz: deps ## fuzz each parser for five minutes (FUZZ=policy, FUZZ_SECONDS=300)
	@scripts/install-packages $(CLANG_PACKAGES)
	@$(MAKE) -s $(VENDOR_LIBRARY)
	@G_SLICE=always-malloc $(MAKE) -s BUILD=$(BUILD)/fuzz CC=clang WERROR= \
		CFLAGS='-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link' fuzz-all

fuzz-all: $(FUZZ:%=$(BUILD)/%.fuzzer)
	set -e; for name in $(FUZZ); do \
		corpus=$(BUILD)/$$name.corpus; mkdir -p $$corpus; n=0; \
		while IFS= read -r line; do n=$$((n + 1)); printf '%b' "$$line" >$$corpus/seed$$n; done \
			<tests/fuzz/$$name.seeds; \
		$(BUILD)/$$name.fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=4096 \
			-artifact_prefix=$(BUILD)/$$name- $$corpus 2>$(BUILD)/$$name.log \
			|| { tail -n 60 $(BUILD)/$$name.log; exit 1; }; \
		echo "$$name: $$(tail -n 1 $(BUILD)/$$name.log), no finding"; \
	done

# Commands reach the bash grammar's hand-written scanner, so it is instrumented too.
$(BUILD)/bash-scanner.o: $(VENDOR_SOURCES)
	$(CC) -w $(CFLAGS) -fno-sanitize=undefined -include mk/isdigit.h -c -o $@ \
		$(VENDOR)/tree-sitter-bash/src/scanner.c

$(BUILD)/fuzzed.a: $(call objects_in,base context tools)
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/%.fuzzer: $(BUILD)/tests/fuzz/%.o $(BUILD)/bash-scanner.o $(BUILD)/fuzzed.a $(VENDOR_LIBRARY)
	$(LINK) -fsanitize=fuzzer $^ $(call libraries,$(AGENT_MODULES))
