/* One read-only segment that runs where it lies, inside the personality's text. */
VERSION {
    LINUX_2.6 { global: __vdso_*; local: *; };
}

PHDRS { text PT_LOAD FLAGS(5) FILEHDR PHDRS; dynamic PT_DYNAMIC FLAGS(4); }

SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :text
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .dynamic : { *(.dynamic) } :text :dynamic
    .text : { *(.text .text.* .rodata .rodata.*) } :text

    /DISCARD/ : { *(.eh_frame .note.* .comment .data .bss) }
}
