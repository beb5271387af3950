/*
 * asan_first.c
 *		Starting a preloaded ASan before any other library.
 *
 * It would otherwise start in the first malloc.  That may come from within newlocale, whose lock
 * ASan then waits for.
 */
extern void start_asan(void) __asm__("__asan_init");

__attribute__((constructor)) static void
before_all(void)
{
	start_asan();
}
