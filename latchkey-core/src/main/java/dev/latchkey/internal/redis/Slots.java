package dev.latchkey.internal.redis;

/** Maps a key to its hash slot, as the Redis Cluster specification defines it. */
public final class Slots {
    /** How many slots a cluster has. */
    public static final int COUNT = 16_384;

    private static final int[] CRC16_XMODEM = crcTable();

    private Slots() {}

    /** Returns the slot of the key's hash tag, which is what stands in its first braces, or else of the whole key. */
    public static int of(byte[] key) {
        int open = indexOf(key, '{', 0);
        int close = indexOf(key, '}', open + 1);
        boolean tagged = close < key.length && close > open + 1;
        int crc = 0;
        for (int i = tagged ? open + 1 : 0; i < (tagged ? close : key.length); i++) {
            crc = (crc << 8) ^ CRC16_XMODEM[((crc >>> 8) ^ key[i]) & 0xFF];
        }
        return crc & (COUNT - 1);
    }

    /** Returns an index past the end if the character is not there. */
    private static int indexOf(byte[] key, char wanted, int from) {
        int index = from;
        while (index < key.length && key[index] != wanted) {
            index++;
        }
        return index;
    }

    private static int[] crcTable() {
        int[] table = new int[256];
        for (int value = 0; value < table.length; value++) {
            int crc = value << 8;
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc & 0x8000) == 0 ? crc << 1 : (crc << 1) ^ 0x1021;
            }
            table[value] = crc & 0xFFFF;
        }
        return table;
    }
}
