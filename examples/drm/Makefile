# `make` builds the library with cargo, builds the program, and runs it on the first GPU that suits, or on NODE.
TARGET := ../../target
LIBRARY := $(TARGET)/embed/libkshade.a
PROGRAM := $(TARGET)/kshade-drm
SOURCES := main.c amdgpu.c msm.c ../c/shaders.c

.PHONY: run always
run: $(PROGRAM)
	$(PROGRAM) $(NODE)

# A node's offsets do not fit in 32 bits.
$(PROGRAM): $(SOURCES) gpu.h $(LIBRARY)
	$(CC) -O2 -Wall -Wextra -D_FILE_OFFSET_BITS=64 -I../../include $(CFLAGS) $(SOURCES) $(LIBRARY) -o $@

$(TARGET)/embed/libkshade.a: always
	cargo rustc --lib --crate-type staticlib --profile embed --target-dir $(TARGET) \
		--no-default-features --features rt,builder,gfx10,ir3,launch
