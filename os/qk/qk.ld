/*
 * One flat segment, so that a Multiboot loader can copy the file as it is while gdb still reads it
 * as ELF. Data starts on a page of its own: an emulator is slow to write beside code.
 */
ENTRY(boot_entry_physical)

PHDRS { all PT_LOAD; }

kernel_offset = 0xffffffff80000000;

SECTIONS {
    . = kernel_offset + 0x100000;
    kernel_start = .;
    .text : AT(ADDR(.text) - kernel_offset) { KEEP(*(.text.boot)) *(.text .text.*) } :all
    kernel_text_end = .;
    .rodata : { *(.rodata .rodata.*) } :all
    .data ALIGN(4096) : { *(.data .data.*) } :all
    kernel_data_end = .;
    .bss : { *(.bss .bss.* COMMON) } :all
    kernel_end = .;

    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}

boot_entry_physical = boot_entry - kernel_offset;
