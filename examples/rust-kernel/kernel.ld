/* For QEMU's virt board, which keeps its device tree at the start of RAM. Its ELF loader zeroes .bss. */
ENTRY(_start)
SECTIONS {
    . = 0x40200000;
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    stack_top = ALIGN(16) + 32K;
    heap_start = stack_top;
}
