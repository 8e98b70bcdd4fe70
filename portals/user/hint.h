/* SPDX-License-Identifier: MIT OR GPL-2.0-or-later */
/*
 * A program's hint to the exact clock that a poll has found nothing: a PAUSE with one of these in
 * %rax, the address of a 32-bit word in %rdi and its value in %esi. Polling will go on finding
 * nothing until that word changes or, with the second, until another core of the node does
 * something. To any other processor it is just a PAUSE.
 */
#ifndef PTL_HINT_H
#define PTL_HINT_H

#define PTL_HINT_PRIVATE 0x3174736572574e43ULL /* "CNWrest1" */
#define PTL_HINT_SHARED  0x3274736572574e43ULL

#endif
