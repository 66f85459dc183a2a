/* QEMU's mps2-an386. The board has more RAM, but the tests may use only this much. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 2M
    RAM : ORIGIN = 0x20000000, LENGTH = 128K
}
