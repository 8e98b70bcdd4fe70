/* The PCT and the personality: a flat image for QK_RUNTIME_IMAGE, its entry points first. */
ENTRY(runtime_entry)

PHDRS { text PT_LOAD; data PT_LOAD; }

SECTIONS {
    . = 0x101000;
    .text : { KEEP(*(.text.entry)) *(.text .text.*) } :text
    runtime_text_end = .;
    .rodata : { *(.rodata .rodata.*) } :text
    . = ALIGN(4096);
    runtime_data_start = .;
    .data : { *(.data .data.*) } :data
    .bss : { *(.bss .bss.* COMMON) } :data
    runtime_end = .;

    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}

ASSERT(runtime_end < 0x1c0000, "the runtime leaves too little of its megabyte for Portals")
