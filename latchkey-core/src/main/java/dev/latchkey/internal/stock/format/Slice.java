package dev.latchkey.internal.stock.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Some events of one stream entry, as {@code event-ranges.lua} returns them. An entry is one event, or a pack of several, which
 * {@code event-queue.lua} describes.
 */
public record Slice(String entryId, List<Event> events) {
    /** The type of an entry that is a pack. */
    public static final String PACK = "pack";

    /** The most events in a pack. A consumer group's progress in it has a bit for each, in a number that Lua must keep exactly. */
    public static final int PACK_SIZE = 24;

    private static final byte PART = (byte) 0xFC;
    private static final byte RUN = (byte) 0xFB;

    /** An event, not yet decoded. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Event(String id, String type, String subject, byte[] data) {}

    public static Slice read(Reply reply) {
        String id = reply.nextText();
        String type = reply.nextText();
        String subject = reply.nextText();
        byte[] data = reply.nextBytes();
        if (!type.equals(PACK)) {
            return new Slice(id, List.of(new Event(id, type, subject, data)));
        }
        String[] sizeAndRange = subject.split(" ", -1);
        List<Event> all = unpack(id, Integer.parseInt(sizeAndRange[0]), SaleCodec.split(data, PART));
        return new Slice(id, all.subList(Integer.parseInt(sizeAndRange[1]), Integer.parseInt(sizeAndRange[2])));
    }

    private static List<Event> unpack(String lastId, int size, List<byte[]> parts) {
        String millis = lastId.substring(0, lastId.indexOf('-') + 1);
        long firstSerial = Long.parseLong(lastId.substring(millis.length())) - size + 1;
        List<Event> events = new ArrayList<>(size);
        List<byte[]> heading = List.of();
        String type = "";
        for (int at = 0; at < parts.size(); at += 2) {
            if (parts.get(at).length > 0 && parts.get(at)[0] == RUN) {
                heading = SaleCodec.split(parts.get(at++), RUN);
                type = new String(heading.get(1), UTF_8);
            }
            byte[] data = concat(heading.get(2), parts.get(at + 1), heading.get(3));
            events.add(new Event(millis + (firstSerial + events.size()), type, new String(parts.get(at), UTF_8), data));
        }
        return events;
    }

    private static byte[] concat(byte[] before, byte[] middle, byte[] after) {
        return ByteBuffer.allocate(before.length + middle.length + after.length)
                .put(before)
                .put(middle)
                .put(after)
                .array();
    }
}
