# The Linux object imports the kernel's thunks. These are what a kernel without mitigations makes of them.
.text
.globl __x86_return_thunk, __x86_indirect_thunk_r11
__x86_return_thunk: ret
__x86_indirect_thunk_r11: jmp *%r11
