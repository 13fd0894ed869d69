/* Jumps that leave the signal mask alone, and so cost no system call. Windows has no mask. */
#pragma once
#include <setjmp.h>

#ifdef _WIN32
#define sigjmp_buf jmp_buf
#define sigsetjmp(buffer, saves_mask) _setjmp(buffer, NULL)
#define siglongjmp longjmp
#endif
