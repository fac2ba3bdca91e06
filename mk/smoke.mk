# A real model behind a real server: llama.cpp on loopback. docs/models.md has the results.
# GGUF=FILE and LLAMA_SERVER=PROGRAM use your own; K=WORD narrows the trials.

SMOKE ?= build/smoke
SMOKE_MODEL := HuggingFaceTB/SmolLM2-1.7B-Instruct
GGUF ?= $(SMOKE)/$(notdir $(SMOKE_MODEL)).gguf
LLAMA_SERVER ?= $(or $(shell command -v llama-server),$(SMOKE)/llama.cpp/bin/llama-server)

.PHONY: smoke
smoke: all $(GGUF) $(LLAMA_SERVER) ## have a small open model fix a failing test (downloads 4 GB)
	STAMINA_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests python3 -B tests/smoke/smoke.py \
		$(abspath $(LLAMA_SERVER) $(GGUF) $(SMOKE)/logs) $(K)

$(SMOKE)/llama.cpp/bin/llama-server:
	@command -v micromamba >/dev/null || { echo "Install llama.cpp or micromamba first."; exit 1; }
	micromamba create -y -q -p $(abspath $(SMOKE))/llama.cpp -c conda-forge 'llama.cpp=*=cpu*'

$(SMOKE)/%.gguf:
	@scripts/install-packages python3-venv=@ensurepip
	python3 -m venv $(SMOKE)/venv
	$(SMOKE)/venv/bin/pip install --quiet --disable-pip-version-check \
		gguf huggingface_hub ml_dtypes safetensors
	HF_HOME=$(SMOKE)/download $(SMOKE)/venv/bin/python tests/smoke/convert.py $(SMOKE_MODEL) $@
	rm -rf $(SMOKE)/download $(SMOKE)/venv
