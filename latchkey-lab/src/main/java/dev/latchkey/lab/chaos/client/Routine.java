package dev.latchkey.lab.chaos.client;

import java.util.Random;

/** What one of a client's threads does over and over. */
interface Routine {
    void once(Random random) throws InterruptedException;
}
