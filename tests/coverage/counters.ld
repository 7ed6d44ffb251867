/* Gathers gcc's counters on pages of their own, for shared_counters.c. */
SECTIONS
{
    .counters ALIGN(64K) (NOLOAD) :
    {
        counters_start = .;
        *(.bss.__gcov0.*)
        . = ALIGN(64K);
        counters_end = .;
    }
}
INSERT BEFORE .bss;
