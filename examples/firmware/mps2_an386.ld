/* Arm's MPS2 board with the AN386 image, a Cortex-M4. Change the two regions for another chip. There is no heap. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(reset)

SECTIONS {
  .text : {
    LONG(ORIGIN(RAM) + LENGTH(RAM))  /* the first stack pointer */
    KEEP(*(.vectors))
    *(.text*)
    *(.rodata*)
  } > FLASH

  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : {
    data_start = .;
    *(.data*)
    data_end = .;
  } > RAM AT > FLASH
  data_image = LOADADDR(.data);

  .bss : {
    bss_start = .;
    *(.bss*)
    bss_end = .;
  } > RAM
}
