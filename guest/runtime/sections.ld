/* SPDX-License-Identifier: MIT
 *
 * The layout that all platforms share. Each defines the regions FIRST, CODE and DATA, and the
 * symbols __stack_bottom, __stack_top and __heap_end.
 */
ENTRY(npu_runtime_entry)

SECTIONS {
    /* QEMU and the board both start at the lowest address, whatever the ELF header says. */
    .entry : { KEEP(*(.entry)) } >FIRST

    .text : {
        KEEP(*(.text.init .text.init.* .text.start .text.entry .text.boot .init))
        *(.text .text.*)
    } >CODE

    .rodata : ALIGN(8) {
        *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.* .got .got.*)
        . = ALIGN(4);
        __bothinit_array_start = .; /* later picolibc runs the next two as one */
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
        __bothinit_array_end = .;
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
        __fini_array_end = .;
        . = ALIGN(16);
    } >CODE

    .data : ALIGN_WITH_INPUT {
        __data_start = .;
        *(.data .data.*)
        . = ALIGN(8);
        __global_pointer$ = . + 0x800;
        *(.sdata .sdata.*)
        . = ALIGN(16);
    } >DATA AT>CODE
    __data_source = LOADADDR(.data);

    /* picolibc keeps errno and the like here. There is one thread, so it is used in place. */
    .tdata : ALIGN_WITH_INPUT {
        __tls_base = .;
        *(.tdata .tdata.*)
        . = ALIGN(16);
        __data_end = .;
    } >DATA AT>CODE
    .tbss (NOLOAD) : { *(.tbss .tbss.* .tcommon) } >DATA

    .bss (NOLOAD) : {
        /* The linker leaves no room for .tbss by itself. */
        . += SIZEOF(.tbss);
        *(.sbss .sbss.* .scommon .bss .bss.* COMMON)
        . = ALIGN(16);
        __bss_end = .;
    } >DATA
    __bss_start = __data_end;
    __heap_start = __bss_end;

    /* Other spellings, for programs that bring their own start-up code. */
    PROVIDE(_bss_start = __bss_start);
    PROVIDE(_bss_end = __bss_end);
    PROVIDE(_sbss = __bss_start);
    PROVIDE(_ebss = __bss_end);
    PROVIDE(_end = __bss_end);
    PROVIDE(_stack_top = __stack_top);
    PROVIDE(__stack = __stack_top);

    /DISCARD/ : { *(.note .note.* .eh_frame .eh_frame_hdr) }
}
