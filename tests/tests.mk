# SPDX-License-Identifier: MIT
# The test targets, included by the Makefile.

.PHONY: test test-packages unit end-to-end fuzz fuzz-short test-bare lint

UNIT_TESTS := $(addprefix build/tests/test_,model properties checker timing advice driver \
	driver_polling driver_small_icache)
FUZZERS := $(addprefix build/tests/,fuzz_model fuzz_trace)
TEST_INCLUDES := -Itools/replay -Iguest/driver -Iguest/nn -DNPU_HOST_BUS
TEST_HEADERS := $(wildcard tests/unit/*.h tools/replay/*.h) $(MODEL_HEADERS) $(DRIVER_HEADERS)
TRACE_READER := tools/replay/trace_reader.c

test: images test-packages ## set up, and run all the tests (NPU_MODELS=DIR adds MLPerf Tiny's)
	@$(MAKE) --no-print-directory -j$(shell nproc) -O unit fuzz-short build/tests/libhost.a
	@$(MAKE) --no-print-directory end-to-end

test-packages: set-up
	@flock build/lock scripts/install-packages.sh test rtl
	@flock build/lock scripts/install-packages.sh fuzz

unit: $(UNIT_TESTS:%=%.run)
	$(HOST_CC) $(TEST_INCLUDES) -fsyntax-only tests/unit/test_map.c

build/tests/test_%.run: build/tests/test_%
	$<

build/tests/libhost.a: $(MODEL) $(DRIVER) $(wildcard guest/nn/*) tests/unit/run_model.c \
		$(TEST_HEADERS)
	@mkdir -p $@.objects; echo "AR $@"; rm -f $@ $@.objects/*
	@for source in $(filter %.c,$^); do \
	    $(HOST_CC) $(SANITIZE) $(TEST_INCLUDES) -c $$source -o $@.objects/$${source##*/}.o || exit; \
	done
	@$(AR) rcs $@ $@.objects/*.o

end-to-end: build/tests/libhost.a
	$(PYTHON) -m pytest -q -n auto tests

link_test = @mkdir -p $(@D); echo "CC $@"; \
	$(HOST_CC) $(SANITIZE) $(TEST_INCLUDES) $(1) $(filter %.c,$^) $(MODEL_LIBRARIES) -lcmocka -o $@

$(addprefix build/tests/test_,model properties checker timing): build/tests/%: tests/unit/%.c \
		$(MODEL) $(TRACE_READER) $(TEST_HEADERS)
	$(call link_test)

build/tests/test_advice: tests/unit/test_advice.c $(MODEL) $(TEST_HEADERS)
	$(call link_test)

build/tests/test_driver: tests/unit/test_driver.c $(MODEL) $(DRIVER) $(TEST_HEADERS)
	$(call link_test)

build/tests/test_driver_polling: tests/unit/test_driver.c $(MODEL) $(DRIVER) $(TEST_HEADERS)
	$(call link_test,-DNPU_GEMM_POLL)

build/tests/test_driver_small_icache: tests/unit/test_driver.c $(MODEL) $(DRIVER) $(TEST_HEADERS)
	$(call link_test,-DNPU_GEMM_ICACHE_WORDS=32)

$(FUZZERS): build/tests/%: tests/fuzz/%.c $(MODEL) $(TRACE_READER) $(TEST_HEADERS)
	@mkdir -p $@.corpus
	@clang $(SANITIZE) -fsanitize=fuzzer -Iqemu-device $(TEST_INCLUDES) $(filter %.c,$^) \
	    $(MODEL_LIBRARIES) -o $@

# $(call run_fuzzers,OPTIONS): the recorded traces seed both; a crash is saved in build/tests.
run_fuzzers = for fuzzer in $(FUZZERS); do \
	    $$fuzzer $(1) -max_len=2048 -artifact_prefix=$$fuzzer. $$fuzzer.corpus traces/*/ \
	        2>$$fuzzer.log || { tail -n 40 $$fuzzer.log; exit 1; }; \
	    echo "$$fuzzer: $$(tail -n 1 $$fuzzer.log)"; \
	done

FUZZ_SECONDS ?= 60
fuzz: test-packages ## fuzz the model and the trace parser for FUZZ_SECONDS, and the .tflite reader
	@$(MAKE) --no-print-directory $(FUZZERS)
	@$(call run_fuzzers,-max_total_time=$(FUZZ_SECONDS))
	NPU_FUZZ_ROUNDS=3000 $(PYTHON) -m pytest -q -n auto tests/test_infer.py -k damage

fuzz-short: $(FUZZERS)
	@$(call run_fuzzers,-seed=1 -runs=30000)

test-bare: dist ## as root: try the README's commands and the .deb on fresh Debian 12 and 13
	@flock build/lock scripts/install-packages.sh bare
	scripts/try-bare.sh bookworm trixie

lint: set-up ## formatters, linters, the type checker and QEMU's checkpatch
	@flock build/lock scripts/install-packages.sh test lint rtl
	scripts/lint.sh
