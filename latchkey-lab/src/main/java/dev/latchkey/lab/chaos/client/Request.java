package dev.latchkey.lab.chaos.client;

/**
 * A message to a client, or the answer to one.
 *
 * @param number shared by a request and its answer
 */
public record Request(Message message, long number, String body) {
    /** Reads what {@link #line} wrote. */
    public static Request parse(String line) {
        String[] words = line.split(" ", 3);
        return new Request(Message.valueOf(words[0]), Long.parseLong(words[1]), words[2]);
    }

    /** Returns the line that carries it. */
    public String line() {
        return message.with(number + " " + body);
    }

    void answer(String text) {
        System.out.println(new Request(Message.ANSWER, number, text).line());
    }
}
